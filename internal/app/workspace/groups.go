package workspace

import "github.com/platc/platc/internal/model/diag"

// groupMark starts the name of a group in a Pattern.
const groupMark = "@"

// GroupPatterns has '@GROUP/*' and '@GROUP/STAGE' for every group and stage.
func (w *Workspace) GroupPatterns() (texts []string) {
	for _, g := range w.Platform.Groups {
		texts = append(texts, groupMark+g.Name.Text+"/*")
		for _, stage := range w.Platform.Stages {
			texts = append(texts, groupMark+g.Name.Text+"/"+stage.Name.Text)
		}
	}
	return texts
}

// members gives the patterns of users that a group lists.
func (w *Workspace) members(name string) (users []string, err error) {
	if w.Platform.Broken {
		return nil, w.Problems
	}
	var names []string
	for _, g := range w.Platform.Groups {
		if names = append(names, g.Name.Text); g.Name.Text == name {
			for _, user := range g.Users {
				users = append(users, user.Text)
			}
			return users, nil
		}
	}
	help := "add it under `groups` in platform.yaml"
	if meant, ok := diag.Closest(name, names); ok {
		help = "did you mean `" + groupMark + meant + "`?"
	}
	return nil, mistake(codeUnknownStack, help, "the platform has no group %q", name)
}
