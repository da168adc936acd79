package contract

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/wsdl"
)

// Handler carries out an operation, as the gateway's do.
type Handler = func(ctx context.Context, parameters wsdl.Value) (results []wsdl.Value, err error)

// backend is jobgate's own WorkerService.
type backend struct {
	handlers map[string]Handler
	holder   func(ctx context.Context, id string) (string, error)
}

func (b backend) call(ctx context.Context, operation string, members ...wsdl.Value) (wsdl.Value, error) {
	results, err := b.handlers[operation](ctx, wsdl.Record("", wsdl.Record("request", members...)))
	if err != nil {
		return wsdl.Value{}, err
	}
	return results[0], nil
}

// Contract returns the site's.
func (a *Adoption) Contract() *wsdl.Contract { return a.site }

// Handlers makes those of the site's operations from jobgate's own. holder names
// the machine that has a job, or gives "".
func (a *Adoption) Handlers(own map[string]Handler, holder func(ctx context.Context, id string) (string, error)) map[string]Handler {
	handlers := map[string]Handler{}
	for _, t := range a.translations {
		handlers[t.theirs.Name] = func(ctx context.Context, parameters wsdl.Value) ([]wsdl.Value, error) {
			return t.answer(ctx, parameters, backend{own, holder})
		}
	}
	return handlers
}

func (t *translation) answer(ctx context.Context, parameters wsdl.Value, b backend) ([]wsdl.Value, error) {
	if t.own == nil {
		// A result that is made up could mislead the caller.
		if len(t.theirs.Reply.Type.Members) > 0 {
			return nil, &wsdl.Fault{Code: wsdl.ActionNotSupported, Reason: "this gateway is set to ignore " + t.theirs.Name}
		}
		return nil, nil
	}
	request, err := t.ownRequest(ctx, parameters, b)
	if err != nil {
		return nil, err
	}
	result, err := b.call(ctx, t.own.Name, request...)
	if err != nil {
		return nil, err
	}
	from := answer{pairing: &t.reply, result: result, items: result.Get(t.reply.list).Parts()}
	if t.givesGUIDs() {
		if from.items, err = keepGUIDs(ctx, from.items, b); err != nil {
			return nil, err
		}
	}
	if len(from.items) > 0 {
		from.item = from.items[0]
	}
	return from.members(t.theirs.Reply.Type, nil), nil
}

func (t *translation) ownRequest(ctx context.Context, parameters wsdl.Value, b backend) (members []wsdl.Value, err error) {
	id := t.reply.linkTo(idMember)
	for _, l := range t.request.links {
		switch {
		case l.name == "MaxJobs" && !id.inList: // the reply holds only one
		case t.unfenced && (l.name == machineMember || l.name == tokenMember):
		default:
			members = append(members, l.carry(parameters.Get(l.path...), l.name))
		}
	}
	var machine string
	if t.unfenced {
		machine, err = b.holder(ctx, wsdl.Record("", members...).Get(idMember).Text())
	}
	if t.unfenced || t.unnamed {
		members = append(members, wsdl.String(machineMember, cmp.Or(machine, unnamed)))
	}
	return members, err
}

func (l *link) carry(value wsdl.Value, name string) wsdl.Value {
	if l.opposite && !value.IsNil() {
		return wsdl.Bool(name, !value.Bool())
	}
	value.Name = name
	return value
}

// keepGUIDs gives back each job whose id the caller could not read, which would
// fail the whole call and cost every job in it an attempt.
func keepGUIDs(ctx context.Context, jobs []wsdl.Value, b backend) (kept []wsdl.Value, _ error) {
	for _, job := range jobs {
		id := job.Get(idMember)
		// .NET sends a Guid back in lower case, which for a plain Asynq task is another id.
		if guid, err := uuid.Parse(id.Text()); err == nil && guid.String() == id.Text() {
			kept = append(kept, job)
			continue
		}
		why := wsdl.String("Messages", "Given back: this worker's contract has ids as GUIDs in lower case, and this job's id is none.")
		if _, err := b.call(context.WithoutCancel(ctx), "GiveBackJob", id, job.Get(tokenMember), wsdl.Bool("ToBack", true), why); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// answer builds the site's reply from jobgate's.
type answer struct {
	*pairing
	result wsdl.Value
	items  []wsdl.Value // of jobgate's list
	item   wsdl.Value   // the one at hand, or nil
}

func (a answer) members(record *wsdl.Type, at path) []wsdl.Value {
	values := make([]wsdl.Value, len(record.Members))
	for i, member := range record.Members {
		if values[i] = a.value(member, at.with(member.Name.Local)); values[i].IsNil() {
			values[i], _ = blank(member)
		}
	}
	return values
}

func (a answer) value(member wsdl.Element, at path) wsdl.Value {
	name := member.Name.Local
	l := a.link(func(l link) bool { return len(l.path) >= len(at) && slices.Equal(l.path[:len(at)], at) })
	switch {
	case l == nil:
		return wsdl.Value{}
	case len(l.path) == len(at) && l.listed:
		return l.carry(a.item.Get(l.name), name)
	case len(l.path) == len(at):
		return l.carry(a.result.Get(l.name), name)
	case member.Type.Kind == wsdl.KindList:
		item, values := member.Type.Members[0], make([]wsdl.Value, len(a.items))
		for i := range values {
			a.item = a.items[i]
			values[i] = a.value(item, at.with(item.Name.Local))
		}
		return wsdl.List(name, values...)
	case a.item.IsNil() && a.isJob(member.Type, at):
		return wsdl.Value{}
	}
	return wsdl.Record(name, a.members(member.Type, at)...)
}

// isJob reports whether a record is the one job of a reply, and so is nil when
// there is none. A …Response never is: the vendor's callers do not check those.
func (a answer) isJob(record *wsdl.Type, at path) bool {
	id := a.linkTo(idMember)
	return id != nil && slices.Equal(id.path[:len(id.path)-1], at) && !strings.HasSuffix(record.Name.Local, "Response")
}

// blank is what a reply holds where jobgate has nothing to say: nil, unless the contract forbids that.
func blank(member wsdl.Element) (_ wsdl.Value, known bool) {
	name, t := member.Name.Local, member.Type
	switch {
	case member.Nillable || !member.Required:
		return wsdl.Value{Name: name}, true
	case t.Kind == wsdl.KindInt || t.Kind == wsdl.KindLong:
		return wsdl.Int(name, 0), true
	case t.Kind == wsdl.KindBool:
		return wsdl.Bool(name, false), true
	case t.Kind == wsdl.KindTime:
		return wsdl.Time(name, time.Unix(0, 0)), true
	case t.Kind == wsdl.KindEnum:
		return wsdl.String(name, t.Choices[0]), true
	case t.Kind == wsdl.KindList:
		return wsdl.List(name), true
	case t.Kind == wsdl.KindRecord:
		members := make([]wsdl.Value, len(t.Members))
		for i := range members {
			if members[i], known = blank(t.Members[i]); !known {
				return wsdl.Value{}, false
			}
		}
		return wsdl.Record(name, members...), true
	}
	text, known := map[string]string{
		"string": "", "guid": uuid.Nil.String(), "duration": "PT0S", "double": "0", "float": "0", "decimal": "0",
	}[shape(t)]
	return wsdl.String(name, text), known
}
