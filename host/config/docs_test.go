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

func TestEachFormatIsShownBesideItsHCL(t *testing.T) {
	configs := shownIn(t, "other-files.md")
	same(t, 8, len(configs))
	for i := 0; i+1 < len(configs); i += 2 {
		same(t, meaning(t, configs[i]), meaning(t, configs[i+1]))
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
