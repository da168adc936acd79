package jobfiles

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/fields"
	"github.com/jobgate/jobgate/workerd/paths"
)

// output is a file that the program is to write.
type output struct {
	field *settings.JobField
	// client is the field's value, and clientFolder how the client spells folder.
	client, clientFolder, folder string
	// Its name will be stem_guid and extension, or without the GUID if the client has named it and that is free.
	stem, guid, extension string
	isNamed               bool

	// staged is where the program writes. Its name holds no client's text, in
	// which tools such as ffmpeg would read %d as a pattern.
	staged string
	remove func() error
}

func (s *Set) prepareOutput(field *settings.JobField, values fields.Values, inputName string) error {
	client := values[field.Name]
	found, err := s.find(client)
	if err != nil {
		return err
	}
	o := &output{field: field, client: client, clientFolder: client, folder: found.Local, guid: uuid.NewString()}
	o.stem, o.extension = cutExtension(inputName)
	wanted := values.Extension(s.handler, field)
	// A value with an extension is an earlier run's result, and stands for its folder.
	folder, name := paths.Split(client)
	if stem, extension := cutExtension(name); name != "" && (extension != "" || field.NamedByClient) && !isFolder(found.Local) {
		if found, err = s.find(cmp.Or(folder, ".")); err != nil {
			return err
		}
		o.clientFolder, o.folder, o.extension = folder, found.Local, cmp.Or(extension, o.extension)
		if o.isNamed = field.NamedByClient; o.isNamed && (wanted == "" || strings.EqualFold(extension, wanted)) {
			o.stem, wanted = stem, extension
		} else if o.isNamed {
			o.stem = name
		}
	}
	o.extension = cmp.Or(wanted, o.extension)

	dir, remove, err := s.staging.make(o.folder)
	if err != nil {
		return fileError{err}
	}
	base := filepath.Join(dir, o.guid)
	o.staged, o.remove = base+o.extension, remove
	s.outputs = append(s.outputs, o)
	values[field.Name], values[field.Name+settings.BaseSuffix] = o.staged, base
	return nil
}

func cutExtension(name string) (stem, extension string) {
	if extension = filepath.Ext(name); extension == "." || extension == name {
		return name, ""
	}
	return strings.TrimSuffix(name, extension), extension
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
