package agents

import "github.com/finfence/finfence/server/internal/transport/web/page"

// listNotices returns a notice for each connection from which a new account was excluded, until the user saves its settings.
func (p Pages) listNotices(r *page.Request) ([]page.Notice, error) {
	connections, err := p.Connections.List(r.Ctx(), r.User.ID)
	var notices []page.Notice
	for _, c := range connections {
		if c.HasNewExclusions && !c.HasEnded(r.Now()) {
			notices = append(notices, page.Notice{
				Text:   "A new account is hidden from " + c.Name + ", which excludes other accounts. Save its settings to keep or change that.",
				Link:   "/agents/" + c.ID,
				Action: "Review",
			})
		}
	}
	return notices, err
}
