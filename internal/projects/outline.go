package projects

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/fermata/fermata/internal/core/scan"
)

const outlineMarks = 16

// commentBlocks are the openers and closers that can put a whole file out of use.
var commentBlocks = [][2]string{{"/*", "*/"}, {"<!--", "-->"}, {`"""`, `"""`}, {"'''", "'''"}}

// A fileOutline tells a fixed file from a gutted one, and holds too little to recover any of it.
type fileOutline struct {
	// Size counts the bytes of code, without spaces and the lines with findings.
	Size int `json:"size"`
	// Marks are 16-bit hashes of a sample of those lines.
	Marks []uint16 `json:"marks,omitempty"`
}

// codeLines yields, by number and without their spaces, the lines that are neither blank nor open as a comment.
func codeLines(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number, closer := 0, ""
		for line := range bytes.Lines(scan.Text(content)) {
			number++
			line = bytes.Join(bytes.Fields(line), nil)
			for _, block := range commentBlocks {
				if rest, opens := bytes.CutPrefix(line, []byte(block[0])); opens && closer == "" {
					line, closer = rest, block[1]
				}
			}
			if closer != "" {
				var ended bool
				if _, line, ended = bytes.Cut(line, []byte(closer)); ended {
					closer = ""
				}
			}
			if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("//")) && !yield(number, line) {
				return
			}
		}
	}
}

// hashLine's high bits choose the sample, and its low bits are the mark.
func hashLine(line []byte) uint64 {
	sum := sha256.Sum256(line)
	return binary.BigEndian.Uint64(sum[:])
}

func outlineOf(content []byte, flagged map[int]bool) *fileOutline {
	outline := &fileOutline{}
	var hashes []uint64
	for number, line := range codeLines(content) {
		if !flagged[number] {
			outline.Size, hashes = outline.Size+len(line), append(hashes, hashLine(line))
		}
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	for _, hash := range hashes[:min(len(hashes), outlineMarks)] {
		outline.Marks = append(outline.Marks, uint16(hash))
	}
	return outline
}

// lostIn says how content has lost most of the outlined file, or is empty if it has not.
func (o *fileOutline) lostIn(content []byte) string {
	const fewestToJudge = 4
	size, missing := 0, slices.Clone(o.Marks)
	for _, line := range codeLines(content) {
		size += len(line)
		mark := uint16(hashLine(line))
		missing = slices.DeleteFunc(missing, func(other uint16) bool { return other == mark })
	}
	switch {
	case size == 0:
		return "has no code left"
	case size*2 < o.Size:
		return "has lost more than half of its code"
	case len(o.Marks) >= fewestToJudge && len(missing)*3 > len(o.Marks)*2:
		return "has few of its earlier lines left"
	}
	return ""
}
