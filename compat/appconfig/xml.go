package appconfig

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// largestFile is far above any real one, so that a wrong file is not read whole.
const largestFile = 4 << 20

// element is any XML element. Its zero value stands for one that is absent.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
}

func (e element) child(name string) element {
	for _, child := range e.Children {
		if strings.EqualFold(child.XMLName.Local, name) {
			return child
		}
	}
	return element{}
}

func (e element) attribute(name string) string {
	for _, attribute := range e.Attributes {
		if strings.EqualFold(attribute.Name.Local, name) {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}

func readXML(path, rootName string) (element, error) {
	file, err := os.Open(path)
	if err != nil {
		return element{}, errors.Unwrap(err)
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return element{}, errors.Unwrap(err)
	}
	if len(raw) > largestFile {
		return element{}, errors.New("this is no .config file: it is larger than 4 MiB")
	}
	var root element
	decoder, _, err := text.NewXMLDecoder(raw)
	if err == nil {
		err = decoder.Decode(&root)
	}
	switch {
	case errors.Is(err, io.EOF):
		return root, errors.New("this is no .config file: it holds no XML element")
	case err != nil:
		return root, fmt.Errorf("this is no valid .config file: %w", err)
	case !strings.EqualFold(root.XMLName.Local, rootName):
		return root, fmt.Errorf("this is no .config file: it starts with <%s>, not <%s>", root.XMLName.Local, rootName)
	}
	return root, nil
}
