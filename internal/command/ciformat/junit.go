// Package ciformat gives results in the formats that CI systems read.
package ciformat

import (
	"encoding/xml"
	"fmt"
	"os"
	"strings"

	"github.com/fermata/fermata/internal/core/dryrun"
)

// A junitSuite holds one rule set's cases or, at the top, the suites.
type junitSuite struct {
	XMLName  xml.Name
	Name     string        `xml:"name,attr"`
	Tests    int           `xml:"tests,attr"`
	Failures int           `xml:"failures,attr"`
	Suites   []*junitSuite `xml:"testsuite"`
	Cases    []junitCase   `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the results of golden tests to a file.
func WriteJUnit(path string, tests []dryrun.TestResult) error {
	all := junitSuite{XMLName: xml.Name{Local: "testsuites"}, Name: "fermata", Tests: len(tests)}
	for i, test := range tests {
		if i == 0 || test.Ruleset != tests[i-1].Ruleset {
			all.Suites = append(all.Suites, &junitSuite{Name: test.Ruleset})
		}
		suite, c := all.Suites[len(all.Suites)-1], junitCase{Class: test.Ruleset, Name: test.Name, File: test.File, Line: test.Line}
		if test.Failed() {
			c.Failure = &junitFailure{test.Failures[0], strings.Join(test.Failures, "\n")}
			suite.Failures++
			all.Failures++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		err = os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
