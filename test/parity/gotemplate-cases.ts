/** Templates whose result is whatever `helm template` says it is. One per line. */

export const DATA = {
  name: "web",
  empty: "",
  none: null,
  yes: true,
  count: 3,
  ratio: 0.25,
  big: 12345678,
  items: ["b", "a", "c", "a"],
  mixed: [1, "two", null, false, { k: "v" }, []],
  nested: { inner: { leaf: "x", zero: 0 }, list: [{ id: 1 }, { id: 2 }] },
  labels: { "app.kubernetes.io/name": "web", tier: "front" },
  unicode: "héllo wörld ✓",
  yaml: {
    quoted: [
      "",
      "1",
      "1.5",
      "true",
      "no",
      "~",
      "null",
      "0x1f",
      "1e3",
      "12:30",
      "2024-01-01",
      "v1.2",
      "1.2.3",
      "-",
      "-a",
    ],
    marks: [
      "a: b",
      "a #b",
      "#a",
      "*",
      "{x}",
      " a",
      "a ",
      "it's",
      "'a'",
      'say "x"',
      "a:b",
      "a\tb",
      "é",
      "a:",
      "@a",
    ],
    blocks: ["a\nb", "a\nb\n", "a\n\nb\n\n", " a\nb", "a \nb"],
    long: {
      text: "lorem ipsum dolor sit amet ".repeat(8).trim(),
      marked: `* ${"lorem ipsum ".repeat(15)}end`,
    },
    order: { a10: 1, a2: 2, B: 3, a: 4, _x: 5, "1": 6, "a-b": 7, ab: 8, y: 9 },
    shapes: [[1, [2]], {}, [], { a: [{ b: { c: null } }] }, 1.5, 10000000],
  },
};

function lines(text: string): string[] {
  // A backquote and a dollar-brace cannot be written inside this file's raw strings.
  return text
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("´", "`").replaceAll("§", "$"));
}

export const VALID = lines(String.raw`
a  {{- .name -}}  b {{ .name }} c {{/* note */}} d {{- /* }} */ -}} e {{-3}} {{ "}}" }}
{{ .count }} {{ .ratio }} {{ .big }} {{ .yes }} {{ .none }} {{ .absent }} {{ .items }} {{ .mixed }} {{ .nested }}
{{ 1 }} {{ -2 }} {{ 1.5 }} {{ 1e3 }} {{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ 'a' }} {{ '\n' }} {{ 1e21 }} {{ 0.00001 }} {{ .5 }}
{{ "a\tb\u00e9\x41\101\\\"" }} {{ ´raw\n"x"´ }} {{ true }} {{ 9223372036854775807 }}
{{ .nested.inner.leaf }} {{ (.nested).inner.zero }} {{ (.absent).x }} {{ (.none).x.y }} {{ $.name }} {{ (index .nested.list 1).id }}
{{ if .empty }}a{{ else if .none }}b{{ else if .items }}c{{ else }}d{{ end }}{{ if dict }}e{{ end }}{{ if .nested.inner.zero }}f{{ end }}
{{ with .nested.inner }}{{ .leaf }}{{ $.name }}{{ end }}{{ with .none }}a{{ else with .name }}{{ . }}{{ end }}{{ with $x := .count }}{{ $x }}{{ end }}
{{ range .items }}{{ . }},{{ end }}{{ range $i, $v := .items }}{{ $i }}={{ $v }};{{ end }}{{ range $k, $v := .labels }}{{ $k }}:{{ $v }} {{ end }}
{{ range list }}a{{ else }}none{{ end }}{{ range .absent }}a{{ else }}b{{ end }}{{ range 3 }}{{ . }}{{ end }}{{ range $v := .mixed }}[{{ $v }}]{{ end }}
{{ range until 9 }}{{ if eq . 2 }}{{ continue }}{{ end }}{{ if gt . 4 }}{{ break }}{{ end }}{{ range $.items }}{{ break }}{{ end }}{{ . }}{{ end }}
{{ $a := 1 }}{{ if true }}{{ $a := 2 }}{{ $a }}{{ end }}{{ $a }}{{ range .items }}{{ $a = . }}{{ end }}{{ $a }}{{ $a := add 1 1 }}{{ $a }}
{{ define "t1" }}<{{ . }}{{ $ }}>{{ end }}{{ template "t1" .name }}{{ template "t1" }}{{ block "t2" .count }}({{ . }}){{ end }}
{{ and 1 0 2 }} {{ and 1 2 }} {{ or 0 "" "x" }} {{ or 0 "" }} {{ not .name }} {{ and false (fail "no") }} {{ or 1 (fail "no") }} {{ 0 | or "" }}
{{ eq .name "a" "web" }} {{ ne 1 2 }} {{ lt "a" "b" }} {{ le 2 2 }} {{ gt .count 2.5 }} {{ ge 1 2 }} {{ eq .absent "x" }} {{ eq .none nil }} {{ eq .yes true }}
{{ len .items }} {{ len .unicode }} {{ len .labels }} {{ index .labels "app.kubernetes.io/name" }} {{ index . "nested" "list" 0 "id" }} {{ index .labels "x" }} {{ index "abc" 1 }}
{{ print 1 2 "a" 3 "b" "c" .none }}|{{ println 1 "a" }}|{{ html "<a href='x'>&\"" }}|{{ js "a'b\"<c>=&\n" }}|{{ urlquery "a b&c/é~*" }}
{{ printf "%s %d %v %q %t %%" "a" 1 .items "b\n✓" true }} {{ printf "%5s|%-5s|%05d|%+d|%x|%X|%#x|%o|%b|%c|%.2s" "a" "b" -42 1 255 255 255 8 5 65 "xyz" }}
{{ printf "%f %.2f %8.3f %e %g %.0f %.0f %.3g %.1f" 1.5 1.005 3.14159 1234.5 1e7 2.5 3.5 1234.5 0.25 }} {{ printf "%[2]s %[1]s" "a" "b" }} {{ printf "%*d" 4 2 }}
{{ printf "%d" .count }} {{ printf "%s" 1 }} {{ printf "%s" .absent }} {{ printf "%s %s" "a" }} {{ printf "%s" "a" "b" }} {{ printf "%s" .mixed }} {{ printf "%q" .items }} {{ printf "%T %T %x" .count "a" "hi" }}
{{ trim "  a b " }}|{{ trimAll "$-" "-$a$b$" }}|{{ trimAll "a" "aa" }}|{{ trimPrefix "a" "aab" }}|{{ trimSuffix "b" "abb" }}|{{ upper .unicode }}|{{ lower "ÀB" }}|{{ hello }}
{{ title "hello big-world it's a_b" }}|{{ untitle "Hello BIG World" }}|{{ swapcase "Hello wORLD" }}|{{ nospace "a b  c" }}|{{ initials "first second Third" }}
{{ range list "FirstName" "HTTPServer" "NoHTTPS" "GO_PATH" "go path" "a-b" "http2xx" "HTTP20xOK" "Duration2m3s" "Bld4Floor3rd" "myApp1" "v1beta1" "k8s" "" }}{{ snakecase . }} {{ kebabcase . }},{{ end }}
{{ range list "http_server" "_a_b_" "some-thing else" "all" "GO_PATH" "a__b" "myApp" "" }}{{ camelcase . }},{{ end }}
{{ repeat 3 "ab" }}|{{ substr 1 3 "hello" }}|{{ substr -1 2 "hello" }}|{{ substr 2 99 "hello" }}|{{ trunc 3 "hello" }}|{{ trunc -3 "hello" }}|{{ trunc -9 "hi" }}|{{ trunc 3 .unicode }}
{{ abbrev 5 "hello world" }}|{{ abbrev 3 "hello" }}|{{ abbrevboth 5 10 "1234 5678 9123" }}|{{ abbrevboth 2 8 "1234 5678 9123" }}|{{ wrap 7 "one two three extraordinary x" }}|{{ wrapWith 5 "/" "one extraordinary x" }}
{{ contains "e" .name }} {{ hasPrefix "w" .name }} {{ hasSuffix "w" .name }} {{ quote .name 1 .none }} {{ squote "a" 2 }} {{ cat "a" 1 .none "b" }} {{ plural "one" "many" 2 }} {{ .absent | quote }}
{{ indent 2 "a\nb" }}{{ nindent 4 "c" }}|{{ replace "a" "$&" "banana" }}|{{ replace "" "-" "ab" }}|{{ toString .big }}|{{ toString .none }}|{{ toStrings .mixed }}|{{ join "," .mixed }}|{{ join "," "a" }}
{{ splitList "/" "a/b//c" }} {{ (split "/" "a/b")._1 }} {{ splitn "/" 2 "a/b/c" }} {{ splitList "" "ab" }} {{ len (splitList "," "") }} {{ sortAlpha .items }} [{{ index (split "/" "a") "_9" }}]
{{ int "42" }} {{ int "4x" }} {{ int 3.9 }} {{ int "010" }} {{ int "7.0" }} {{ int64 .big }} {{ int true }} {{ float64 "1.5" }} {{ float64 "x" }} {{ atoi "007" }} {{ atoi "a" }} {{ toDecimal "0755" }}
{{ add 1 2 "3" .count }} {{ add1 1 }} {{ sub 1 3 }} {{ mul 2 3 4 }} {{ div 7 2 }} {{ div -7 2 }} {{ mod -7 3 }} {{ max 1 5 3 }} {{ min 4 2 }} {{ biggest 1 2 }} {{ add 9223372036854775807 1 }}
{{ addf 0.1 0.2 }} {{ add1f 1.1 }} {{ subf 0.3 0.1 }} {{ mulf 1.1 3 }} {{ divf 10 4 }} {{ divf 0.3 0.1 }} {{ divf 10 3 }} {{ maxf 1 2.5 }} {{ minf 1 2.5 }} {{ ceil 1.1 }} {{ floor -1.1 }} {{ round 3.14159 2 }} {{ round 2.5 0 }} {{ round -2.4 0 }}
{{ until 3 }} {{ until -2 }} {{ untilStep 1 8 3 }} {{ untilStep 5 0 -2 }} {{ untilStep 0 5 -1 }} {{ seq 3 }}|{{ seq 2 -1 }}|{{ seq 0 2 7 }}|{{ seq 0 }}
{{ default "d" .empty }} {{ .absent | default "d" }} {{ default "d" .name }} {{ default 1 false }} {{ empty list }} {{ coalesce .none "" "x" }} {{ all 1 "" }} {{ any 0 "a" }} {{ ternary "a" "b" .yes }}
{{ typeOf .name }} {{ typeOf .count }} {{ typeOf 1 }} {{ typeOf .items }} {{ typeOf .labels }} {{ kindOf .none }} {{ kindIs "map" .labels }} {{ kindIs "slice" .items }} {{ typeIs "bool" .yes }} {{ deepEqual (list 1 "a") (list 1 "a") }} {{ deepEqual 3 .count }}
{{ first .items }} {{ last .items }} {{ rest .items }} {{ initial .items }} {{ reverse .items }} {{ uniq .items }} {{ without .items "a" }} {{ has "c" .items }} {{ has "c" .none }} {{ compact .mixed }} {{ first list }}
{{ append .items 1 }} {{ mustPrepend .items 1 }} {{ concat .items (list (list 1)) }} {{ slice .items 1 3 }} {{ slice .items 2 }} {{ chunk 3 .items }} {{ tuple 1 2 }} {{ .items }}
{{ $d := dict "a" 1 "b" (dict "c" 2) "odd" }}{{ $_ := set $d "e" 5 }}{{ $_ := unset $d "a" }}{{ $d }} {{ get $d "e" }} [{{ get $d "z" }}] {{ hasKey $d "b" }} {{ keys $d | sortAlpha }} {{ values (dict "a" 1) }} {{ pick $d "b" "z" }} {{ omit $d "b" }}
{{ pluck "id" (index .nested.list 0) (dict) (index .nested.list 1) }} {{ dig "inner" "leaf" "d" .nested }} {{ dig "x" "leaf" "d" .nested }} {{ dict "__proto__" 1 }} {{ .labels.constructor }}
{{ merge (dict "a" 1 "e" "" "f" false "n" (dict "x" 1) "l" (list 1)) (dict "a" 2 "b" 3 "e" "set" "f" true "n" (dict "x" 2 "y" 3) "l" (list 2)) }}
{{ mergeOverwrite (dict "a" 1 "t" true "s" "x" "n" (dict "x" 1 "z" 1)) (dict "a" 2 "t" false "s" "" "n" (dict "x" 2 "y" 3)) }} {{ $c := deepCopy .nested }}{{ $_ := set $c.inner "leaf" 1 }}{{ .nested.inner.leaf }}
{{ toJson .mixed }} {{ toJson (dict "b" "<&>" "a" 1 "10" .big "9" 1.5) }} {{ toRawJson "<é>" }} {{ toPrettyJson .nested }} {{ toPrettyJson list }} {{ toJson .absent }} {{ (mustFromJson ´{"a":[1,2000000]}´).a }}
{{ toYaml .nested }}|{{ toYaml .mixed }}|{{ toYaml .name }}|{{ toYaml .none }}|{{ toYaml 5 }}|{{ toYaml "a\nb\n" }}
{{ toYaml .yaml.quoted }}
{{ toYaml .yaml.marks }}
{{ toYaml .yaml.blocks }}
{{ toYaml .yaml.long }}
{{ toYaml .yaml.order }}
{{ toYaml .yaml.shapes }}
{{ fromYaml "a: [1, yes, 0644]\nb: {c: ~}" }} {{ fromYamlArray "- a\n- b: 1" }} {{ fromYaml "" }}
{{ b64enc .unicode }} {{ b64dec "aGk=" }} {{ b64dec "a!" }} {{ b32enc "hello!" }} {{ b32dec "NBSWY3DPEE======" }} {{ sha1sum "a" }} {{ sha256sum "a" }} {{ sha512sum "a" }} {{ adler32sum .unicode }}
{{ encryptAES "k" "text" | decryptAES "k" }} {{ len (randAlphaNum 7) }} {{ len (randAscii 3) }} {{ len uuidv4 }} {{ randInt 4 5 }} {{ len (randBytes 6) }} {{ shuffle "aaa" }} {{ randNumeric 9 | regexMatch "^[0-9]{9}$" }}
{{ range list "a/b/c.tar.gz" "/a/" "" "/" "a" "../a/./b//" ".rc" }}{{ base . }} {{ dir . }} {{ clean . }} {{ ext . }} {{ isAbs . }} {{ osBase . }};{{ end }}
{{ urlParse "https://u:p@h.test:8080/a%20b/c?x=1&y=2#top" }} {{ urlParse "a/b" }} {{ urlParse "mailto:a@b" }} {{ urlJoin (dict "scheme" "https" "host" "h:1" "path" "a b" "query" "q=1" "fragment" "f") }}
{{ regexMatch "^w.b$" .name }} {{ regexMatch "(" "a" }} {{ regexFind "[0-9]+" "a12b34" }} {{ regexFindAll "[0-9]" "1a2b3" 2 }} {{ regexFindAll "a*" "baaac" -1 }} {{ regexFindAll "a" "a" 0 }} {{ regexQuoteMeta "a.b*[c]" }} {{ regexMatch "(?i)[[:upper:]]\\pL" "aé" }}
{{ regexReplaceAll "a(x*)b" "-ab-axxb-" "§{1}W" }} {{ regexReplaceAll "a(x*)b" "-ab-axxb-" "$1W$$" }} {{ regexReplaceAll "(?P<n>a)|b" "ab" "<$n>" }} {{ regexReplaceAllLiteral "a" "aa" "$1" }} {{ regexReplaceAll "x*" "axb" "-" }}
{{ regexSplit "z+" "pizza" -1 | toJson }} {{ regexSplit "," "a,b,c," 2 | toJson }} {{ regexSplit "," ",a," -1 | toJson }} {{ regexSplit "" "abc" -1 | toJson }}
{{ $v := semver "v1.2.3-rc.1+b5" }}{{ $v }} {{ $v.Major }} {{ $v.Patch }} {{ $v.Prerelease }} {{ $v.Metadata }} {{ $v.Original }} {{ $v.IncMinor }} {{ $v.IncPatch }} {{ semver "1.3" | $v.Compare }} {{ toJson $v }}
{{ dateInZone "2006-01-02T15:04:05Z07:00 Mon January _2 3PM 06 002 .000" 1700000000 "UTC" }}|{{ dateInZone "15:04 -0700 MST" 1700000000 "America/New_York" }}|{{ htmlDateInZone 1700000000 "Asia/Tokyo" }}|{{ date "Jan 2" 0 }}|{{ htmlDate 86400 }}
{{ $t := toDate "2006-01-02 15:04" "2024-02-29 13:05" }}{{ unixEpoch $t }} {{ $t | dateModify "-1h30m" | date "15:04" }} {{ $t.Year }} {{ $t.Month }} {{ $t.Format "02/01" }} {{ toDate "2006-01-02" "2023-02-29" }} {{ dateModify "x" $t | unixEpoch }} {{ now.After $t }}
{{ mustToDate "2006-01-02T15:04:05Z07:00" "2024-05-01T10:00:00.5+02:00" | toJson }} {{ mustToDate "Jan 2 06 3:04PM" "Mar 7 99 1:02PM" | unixEpoch }} {{ duration "3725" }} {{ duration "0" }} {{ durationRound "2h10m5s" }} {{ durationRound "2400h" }}
`);

export const INVALID = lines(String.raw`
{{ .name
{{ nope 1 }}
{{ if false }}{{ nope }}{{ end }}
{{ env "HOME" }}
{{ if .name }}
{{ end }}
{{ $x }}
{{ }}
{{ break }}
{{ .labels.a-b }}
{{ "a\q" }}
{{ (1 }}
{{ .name.x }}
{{ .none.x }}
{{ .absent.x }}
{{ .name 1 }}
{{ upper .count }}
{{ .absent | lower }}
{{ upper "a" "b" }}
{{ trunc .count "abcd" }}
{{ eq .count 3 }}
{{ eq .items .items }}
{{ lt true false }}
{{ index .items 4 }}
{{ index .absent "a" }}
{{ len .count }}
{{ range .name }}{{ end }}
{{ div 1 0 }}
{{ first .name }}
{{ substr 4 2 "hello" }}
{{ ternary 1 2 "true" }}
{{ fail "stop" }}
{{ template "absent" }}
{{ mustRegexMatch "(?=a)" "a" }}
{{ semver "one" }}
{{ semverCompare "newest" "1.0.0" }}
`);

const CONSTRAINTS =
  "1.2.3;=1.2;1;1.x;1.2.*;*;*-0;!=1.2.3;!=1.2;!=1.x;>1.2.3;>1.2;>1;>*;<1.2.3;<1.2;<1.x;>=1.2;=>1.2.3;<=1.2;=<1;<=1.2.3;<=*;~1.2.3;~1.2;~1;~>1.2;~0.0.0;~0;~*;^1.2.3;^1.x;^0.2.3;^0.0.3;^0.0;^0;^*;>=1.2.3-0;>1.2.3-alpha.2;^1.2.0-0;~1.2.x-0;>= 1.0, < 2;>=1 <1.3 || 2.x;1.0 - 1.2.3;v1.2.3;>=1.0.0-0 <2.0.0;>=1.0.0-0, <2.0.0-0";
const VERSIONS =
  "0.0.0 0.0.3 0.0.4 0.1.0 0.2.3 0.2.9 0.3.0 1.0.0 1.2 v1.2.3 1.2.3+b 1.2.3-alpha.2 1.2.3-alpha.10 1.2.3-beta 1.2.4 1.3.0 1.3.0-rc.1 2.0.0 2.1.0";

export const CONSTRAINT_GRID = CONSTRAINTS.split(";").map(
  (constraint) =>
    `{{ range splitList " " "${VERSIONS}" }}{{ if semverCompare "${constraint}" . }}{{ . }} {{ end }}{{ end }}`,
);
