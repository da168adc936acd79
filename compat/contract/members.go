package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/wsdl"
)

// translation carries out one of the site's operations.
type translation struct {
	theirs         *wsdl.Operation
	own            *wsdl.Operation // nil if the site's is ignored
	request, reply pairing
	unnamed        bool // it needs a machine's name and has none
	unfenced       bool // it acts for whichever machine has the job
}

// slot is a member of jobgate's that holds no record.
type slot struct {
	name   string
	of     *wsdl.Type
	listed bool // it is in each item of the reply's list
}

// link ties a member of the site's to a slot.
type link struct {
	slot
	path     path
	theirs   *wsdl.Type
	opposite bool
	inList   bool // of the site's
}

// pairing matches the members of one message.
type pairing struct {
	adoption  *Adoption
	operation string
	isRequest bool
	slots     []slot
	list      string // the member of jobgate's reply that is a list of records
	links     []link
}

func (a *Adoption) translate(theirs, own *wsdl.Operation) *translation {
	t := &translation{theirs: theirs, own: own,
		request: pairing{adoption: a, operation: theirs.Name, isRequest: true}, reply: pairing{adoption: a, operation: theirs.Name}}
	t.request.match(theirs.Request, own.Request)
	t.reply.match(theirs.Reply, own.Reply)
	needsID := &t.request
	if own.Name == takeOperation {
		needsID = &t.reply
		if !t.request.has("JobType") {
			a.warn("%s sends no JobType, so it takes only untyped jobs", theirs.Name)
		}
	}
	if needsID.offers(idMember) && !needsID.has(idMember) {
		a.refuse(needsID.where(nil), "nothing stands for the job's ID; NAME is the member that does",
			settings.Rename{Operation: theirs.Name, Member: "NAME", To: idMember})
	}
	if t.givesGUIDs() {
		a.warn("%s has ids as GUIDs, so plain Asynq tasks with other ids are left for other workers", theirs.Name)
	}
	return t
}

func (t *translation) givesGUIDs() bool {
	id := t.reply.linkTo(idMember)
	return id != nil && id.theirs.Name == guidName
}

func (p *pairing) where(at path) string {
	return strings.TrimSuffix(p.operation+choose(p.isRequest, " request/", " reply/")+at.String(), "/")
}

func (p *pairing) offers(name string) bool {
	return slices.ContainsFunc(p.slots, func(s slot) bool { return s.name == name })
}

func (p *pairing) has(name string) bool { return p.linkTo(name) != nil }

func (p *pairing) linkTo(name string) *link {
	return p.link(func(l link) bool { return l.name == name })
}

func (p *pairing) link(fits func(link) bool) *link {
	if i := slices.IndexFunc(p.links, fits); i >= 0 {
		return &p.links[i]
	}
	return nil
}

func holdsRecords(t *wsdl.Type) bool {
	return t.Kind == wsdl.KindList && t.Members[0].Type.Kind == wsdl.KindRecord
}

func (p *pairing) match(theirs, own wsdl.Element) {
	for _, member := range own.Type.Members[0].Type.Members {
		switch {
		case holdsRecords(member.Type):
			p.list = member.Name.Local
			for _, inner := range member.Type.Members[0].Type.Members {
				p.slots = append(p.slots, slot{inner.Name.Local, inner.Type, true})
			}
		// The other records, Terms, Next and NextJob, are for a daemon, which overrides the published settings.
		case member.Type.Kind != wsdl.KindRecord:
			p.slots = append(p.slots, slot{member.Name.Local, member.Type, false})
		}
	}
	for _, member := range theirs.Type.Members {
		p.walk(member, path{member.Name.Local}, false)
	}
}

func (p *pairing) walk(member wsdl.Element, at path, inList bool) {
	rename := p.adoption.renames.find(p.operation, at)
	isOurList := member.Type.Kind == wsdl.KindList && p.list != "" && !inList
	switch {
	case rename.Ignore:
		p.adoption.Matches = append(p.adoption.Matches, Match{p.where(at), "ignored"})
		if _, known := blank(member); !known && !p.isRequest {
			p.adoption.refuse(p.where(at), "it is required, and jobgate has no blank value for its type, "+shape(member.Type))
		}
	case (member.Type.Kind == wsdl.KindRecord || isOurList) && rename.To == "":
		for _, inner := range member.Type.Members {
			p.walk(inner, at.with(inner.Name.Local), inList || isOurList)
		}
	default:
		p.pair(link{path: at, theirs: member.Type, opposite: rename.Opposite, inList: inList}, rename.To)
	}
}

func (p *pairing) pair(l link, renamed string) {
	name := cmp.Or(renamed, l.path[len(l.path)-1])
	i := slices.IndexFunc(p.slots, func(s slot) bool { return strings.EqualFold(s.name, name) })
	if i < 0 {
		p.refuse(l, "jobgate has no "+name+" here")
		return
	}
	l.slot = p.slots[i]
	switch {
	case !p.fits(l, l.slot):
		p.refuse(l, fmt.Sprintf("this %s cannot stand for jobgate's %s (%s%s)", shape(l.theirs), l.name, shape(l.of), choose(l.listed, ", in each item of "+p.list, "")))
	case l.opposite && l.of.Kind != wsdl.KindBool:
		p.refuse(l, "only a boolean has an opposite")
	case p.has(l.name):
		p.refuse(l, p.linkTo(l.name).path.String()+" stands for "+l.name+" already")
	default:
		p.links = append(p.links, l)
		p.adoption.Matches = append(p.adoption.Matches, Match{p.where(l.path), choose(l.opposite, "not ", "") + l.name})
	}
}

// fits reports whether every value can pass between a member and a slot.
func (p *pairing) fits(l link, s slot) bool {
	// One job may stand for a list of them, but one type's settings not for all.
	if s.listed && !l.inList && !p.offers(idMember) {
		return false
	}
	theirs, ours := shape(l.theirs), shape(s.of)
	switch s.of.Kind {
	case wsdl.KindString:
		return theirs == ours || theirs == "guid" && (p.isRequest || s.name == idMember) || theirs == "enum" && p.isRequest
	case wsdl.KindInt, wsdl.KindLong:
		return theirs == ours || l.theirs.Kind == wsdl.KindLong || l.theirs.Kind == wsdl.KindInt && p.isRequest
	case wsdl.KindList:
		return theirs == ours && shape(l.theirs.Members[0].Type) == "string"
	}
	return theirs == ours
}

// refuse shows the renames that would do. It never picks a boolean's sense.
func (p *pairing) refuse(l link, problem string) {
	var names []string
	for _, s := range p.slots {
		if p.fits(l, s) && !p.has(s.name) && !strings.HasSuffix(s.name, "Base64") {
			names = append(names, s.name)
		}
	}
	rename := settings.Rename{Operation: p.operation, Member: l.path.String()}
	var choices []settings.Rename
	if len(names) > 0 {
		if rename.To = names[0]; len(names) > 1 {
			rename.To, problem = "NAME", problem+"; NAME is one of "+strings.Join(names, ", ")
		}
		choices = append(choices, rename)
		if l.theirs.Kind == wsdl.KindBool {
			rename.Opposite, problem = true, problem+"; say whether true means "+rename.To+" or its opposite"
			choices = append(choices, rename)
		}
	}
	p.adoption.refuse(p.where(l.path), problem, append(choices, settings.Rename{Operation: p.operation, Member: rename.Member, Ignore: true})...)
}
