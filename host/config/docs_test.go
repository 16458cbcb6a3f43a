package config_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/host/config"
)

// shownIn loads each config that a page shows, as if saved in /project.
func shownIn(t *testing.T, page string) []*config.Config {
	t.Helper()
	var configs []*config.Config
	fenced := regexp.MustCompile("(?s)```(hcl|yaml|json|toml)\r?\n(.*?)```")
	for _, block := range fenced.FindAllStringSubmatch(read(t, "../../docs/"+page), -1) {
		c := parse(t, "/project/config."+block[1], block[2])
		same(t, nil, failed(c))
		same(t, nil, c.Warnings)
		configs = append(configs, c)
	}
	return configs
}

func TestTheFileOnThePageMeansTheSameAsTheHCLBesideIt(t *testing.T) {
	configs := shownIn(t, "other-files.md")
	same(t, 2, len(configs))
	same(t, meaning(t, configs[0]), meaning(t, configs[1]))
}

func TestAFileOfHermesFiskOrCodexMeansTheSameAsItsHCL(t *testing.T) {
	for owner, extension := range map[string]string{"hermes": "yaml", "fisk": "yaml", "codex": "toml"} {
		theirs := parse(t, "/project/config."+extension, read(t, "testdata/pairs/"+owner+"."+extension))
		same(t, nil, failed(theirs))
		same(t, nil, theirs.Warnings)
		ours := parse(t, "/project/config.hcl", read(t, "testdata/pairs/"+owner+".hcl"))
		same(t, meaning(t, ours), meaning(t, theirs))
	}
}

func TestTheTablesOfKeysAreThoseOfTheReader(t *testing.T) {
	keys, manual := config.KeyNames(), ""
	for _, page := range []string{"config.md", "layers.md", "rules.md", "team.md"} {
		manual += read(t, "../../docs/"+page)
	}
	for key := range keys {
		if !regexp.MustCompile("`" + key + "\\b").MatchString(manual) {
			t.Errorf("no table has the key %s", key)
		}
	}
	rows := 0
	for _, table := range regexp.MustCompile("(?m)^\\| (?:`oidc` k|K)ey \\|.*\\n(?:\\|.*\\n)+").FindAllString(manual, -1) {
		for _, row := range strings.Split(strings.TrimSpace(table), "\n")[2:] {
			rows++
			for _, match := range regexp.MustCompile("(?:^ |, )`(\\w+)").FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
				if !keys[match[1]] {
					t.Errorf("the reader has no key %s", match[1])
				}
			}
		}
	}
	same(t, true, rows > 50)
}
