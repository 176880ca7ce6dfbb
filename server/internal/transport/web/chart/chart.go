// Package chart renders time series of amounts as SVG. Coordinates are percentages and colors come from the stylesheet, so a chart
// fits any width and theme without scaling its text.
package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/money"
)

//go:embed chart.html
var source string

var chartTemplate = template.Must(template.New("chart").Parse(source))

// maxLabels is the number of x-axis labels that fit on a phone screen.
const maxLabels = 6

// Chart is one or two series of amounts over evenly spaced points.
type Chart struct {
	// Title is the chart's accessible name.
	Title    string
	Currency money.Currency
	Series   []string
	Points   []Point
}

// Point is one x-axis position, with an amount in minor units for each series.
type Point struct {
	// Label is the x-axis label. Name is used in the tooltip.
	Label, Name string
	Amounts     []int64
}

// AddPoint appends a point with the amounts in decimals. It does nothing if any of them is empty or invalid.
func (c *Chart) AddPoint(label, name string, decimals ...string) {
	point := Point{Label: label, Name: name}
	for _, decimal := range decimals {
		amount, err := c.Currency.Parse(decimal)
		if err != nil {
			return
		}
		point.Amounts = append(point.Amounts, amount)
	}
	c.Points = append(c.Points, point)
}

type view struct {
	Chart
	Ticks, Labels  []axisLabel
	Tooltips, Bars []rectangle
	Polyline       string
}

type axisLabel struct{ Position, Text string }

type rectangle struct{ X, Y, Width, Height, Text string }

// RenderLine renders the first series as a line. c must have at least two points.
func (c Chart) RenderLine() (page.HTML, error) {
	step := 100 / float64(len(c.Points)-1)
	v, axis := c.layOutAxes(false, 0, step)
	for i, point := range c.Points {
		v.Polyline += fmt.Sprintf("%.2f,%.2f ", float64(i)*step, axis.toPercent(point.Amounts[0]))
	}
	return v.render()
}

// RenderBars renders the series as grouped bars.
func (c Chart) RenderBars() (page.HTML, error) {
	step := 100 / float64(len(c.Points))
	v, axis := c.layOutAxes(true, step/2, step)
	width := min(step*0.7/float64(len(c.Series)), 6)
	for i, point := range c.Points {
		left := (float64(i)+0.5)*step - width*float64(len(c.Series))/2
		for series, amount := range point.Amounts {
			top, bottom := axis.toPercent(max(amount, 0)), axis.toPercent(min(amount, 0))
			v.Bars = append(v.Bars, rectangle{
				X: formatPercent(left + float64(series)*width), Y: formatPercent(top), Width: formatPercent(width * 0.9), Height: formatPercent(bottom - top),
				Text: strconv.Itoa(series + 1),
			})
		}
	}
	return v.render()
}

// layOutAxes returns a view with the axes and a tooltip area for each point, and the y-axis scale.
func (c Chart) layOutAxes(fromZero bool, first, step float64) (view, scale) {
	v := view{Chart: c}
	var amounts []int64
	labelInterval := (len(c.Points) + maxLabels - 1) / maxLabels
	for i, point := range c.Points {
		amounts = append(amounts, point.Amounts...)
		x := first + float64(i)*step
		tooltip := point.Name
		for series, amount := range point.Amounts {
			tooltip += fmt.Sprintf(", %s %s", strings.ToLower(c.Series[series]), page.Money(amount, c.Currency))
		}
		left, right := max(0, x-step/2), min(100, x+step/2)
		v.Tooltips = append(v.Tooltips, rectangle{X: formatPercent(left), Width: formatPercent(right - left), Text: tooltip})
		if (len(c.Points)-1-i)%labelInterval == 0 {
			v.Labels = append(v.Labels, axisLabel{Position: formatPercent(x), Text: point.Label})
		}
	}
	if fromZero {
		amounts = append(amounts, 0)
	}
	unit := int64(math.Pow10(c.Currency.Digits()))
	axis := newScale(slices.Min(amounts), slices.Max(amounts), unit)
	for tick := axis.low; tick <= axis.high; tick += axis.step {
		v.Ticks = append(v.Ticks, axisLabel{Position: formatPercent(axis.toPercent(tick)), Text: abbreviate(tick/unit, axis.step/unit)})
	}
	return v, axis
}

func (v view) render() (page.HTML, error) {
	var out strings.Builder
	err := chartTemplate.Execute(&out, v)
	return page.HTML(out.String()), err
}

// scale is a y-axis whose bounds are multiples of step.
type scale struct{ low, high, step int64 }

// newScale returns a scale that covers low to high in about four steps, each unit times 1, 2 or 5 times a power of ten.
func newScale(low, high, unit int64) scale {
	step := unit
	for i := 0; (high-low)/step >= 5; i++ {
		step = step * []int64{4, 5, 4}[i%3] / 2
	}
	s := scale{low: low - (low%step+step)%step, high: high + (-high%step+step)%step, step: step}
	if s.low == s.high {
		s.high += step
	}
	return s
}

// toPercent returns the y coordinate of amount as a percentage from the top.
func (s scale) toPercent(amount int64) float64 {
	return 100 * float64(s.high-amount) / float64(s.high-s.low)
}

// abbreviate formats value with the largest suffix (k, M, B) at which ticks step apart still differ in the first decimal.
func abbreviate(value, step int64) string {
	size := int64(1)
	suffix := ""
	for _, next := range []string{"k", "M", "B"} {
		if max(value, -value) >= size*1000 && step >= size*100 {
			size = size * 1000
			suffix = next
		}
	}
	return strings.Replace(strconv.FormatFloat(float64(value)/float64(size), 'f', -1, 64), "-", "−", 1) + suffix
}

func formatPercent(value float64) string { return fmt.Sprintf("%.2f%%", value) }
