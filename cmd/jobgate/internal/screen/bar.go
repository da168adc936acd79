package screen

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Bars are progress bars on a terminal's last lines.
type Bars struct {
	screen   *Screen
	progress *mpb.Progress
	rows     []*Bar
}

// Bar is one of them.
type Bar struct {
	*Bars
	bar   *mpb.Bar
	words atomic.Pointer[Cell] // read by mpb's goroutines
}

// Bars starts a group of bars on a screen that has a Width. Close them before writing anything else.
func (s *Screen) Bars() *Bars {
	return &Bars{screen: s, progress: mpb.New(mpb.WithOutput(s.Writer), mpb.WithRefreshRate(100*time.Millisecond))}
}

// Bar starts a bar that is alone.
func (s *Screen) Bar() *Bar { return s.Bars().Add("") }

// Add starts a bar below the others, behind a label.
func (all *Bars) Add(label string) *Bar {
	b, s := &Bar{Bars: all}, all.screen
	b.words.Store(&Cell{})
	paint := func(text string) string { return s.Paint(b.words.Load().Colour, text) }
	style := mpb.BarStyle().Lbound("").Rbound("").Filler("━").Tip("━").Padding("─").
		FillerMeta(paint).TipMeta(paint).PaddingMeta(func(text string) string { return s.Paint(Faint, text) })
	const width, margins = 20, 3
	wordsWidth := max(s.Width-len(label)-width-margins, leastRest)
	words := decor.Any(func(decor.Statistics) string { return Cut(b.words.Load().Text, wordsWidth) })
	// Given its total only afterwards, a bar does not end by itself at 100%.
	b.bar = all.progress.New(0, style, mpb.BarWidth(width),
		mpb.PrependDecorators(decor.Name(label)), mpb.AppendDecorators(decor.Meta(words, paint)))
	b.bar.SetTotal(100, false)
	all.rows = append(all.rows, b)
	return b
}

// Set moves the bar, also backwards.
func (b *Bar) Set(percent int, words Cell) {
	b.words.Store(&Cell{fmt.Sprintf("%3d%%  %s", percent, words.Text), words.Colour})
	b.bar.SetCurrent(int64(percent))
}

// Above returns the screen on which lines appear over the bars.
func (all *Bars) Above() *Screen { return &Screen{all.progress, all.screen.Width, all.screen.colour} }

// Close leaves the bars as they stand.
func (all *Bars) Close() {
	fmt.Fprint(all.screen, "\r") // the echo of a Ctrl-C would shift the last frame
	for _, row := range all.rows {
		row.bar.Abort(false)
	}
	all.progress.Wait()
}

// Meter shows how far a long piece of work has come: as a bar on a terminal, and elsewhere not at all.
type Meter struct {
	screen *Screen
	bar    *Bar
}

// Meter draws nothing before its first Show. Close it before writing anything else.
func (s *Screen) Meter() *Meter { return &Meter{screen: s} }

// Show takes a total of 0 for one that is not known.
func (m *Meter) Show(done, total int64, words string) {
	if m.bar == nil && m.screen.Width > 0 {
		m.bar = m.screen.Bar()
	}
	if m.bar != nil {
		m.bar.Set(int(100*min(done, total)/max(total, 1)), Cell{words, Cyan})
	}
}

// Above returns the screen on which to write meanwhile.
func (m *Meter) Above() *Screen {
	if m.bar == nil {
		return m.screen
	}
	return m.bar.Above()
}

// Close leaves the bar as it stands.
func (m *Meter) Close() {
	if m.bar != nil {
		m.bar.Close()
	}
}
