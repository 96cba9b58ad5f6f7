import { expect, it } from "vitest";
import { callsInTemplates, callsInText, reachesChance } from "./chance.ts";

const HELPERS = `
{{- define "password" -}}{{ if .a }}x{{ else if .b }}y{{ end }}{{ range .c }}{{ end }}{{ randAlpha 8 }}{{- end -}}
{{- define "secret" }}{{ template "password" . }}{{ end }}
{{- define "name" }}{{ with .a }}{{ include "name" . }}{{ end }}{{ end }}
{{- define "outer" }}{{ block "inner" . }}{{ now }}{{ end }}{{ end }}`;

const reaches = (template, text = "") =>
  reachesChance([...callsInTemplates(HELPERS), ...callsInTemplates(template), callsInText(text)]);

it.each(
  `randAlpha randAlphaNum randAscii randBytes randInt randNumeric uuidv4 shuffle bcrypt htpasswd encryptAES
  genPrivateKey genCA genCAWithKey genSignedCert genSignedCertWithKey genSelfSignedCert genSelfSignedCertWithKey
  now ago date dateInZone date_in_zone htmlDate htmlDateInZone durationRound keys values`.split(/\s+/),
)("finds %s in a template, in a string and in values", (name) => {
  expect(reaches(`{{ .a|${name} }}`)).toBe(true);
  expect(reaches(`{{ tpl "{{(${name})}}" . }}`)).toBe(true);
  expect(reaches("", `a: "{{\\n${name} }}"`)).toBe(true);
});

it.each([
  ["a branch that is not taken", "{{ if false }}{{ now }}{{ end }}"],
  ["a helper of a helper", '{{ include "secret" . }}'],
  ["a block within a helper", '{{ include "inner" . }}'],
  ["a block", '{{ block "b" . }}{{ now }}{{ end }}'],
  ["one of two helpers with the same name", '{{ define "name" }}{{ now }}{{ end }}{{ include "name" . }}'],
  ["text after a helper", '{{ define "a" }}{{ "{{ if }}" }}{{/* {{ if }} */}}{{ end }}{{ now }}'],
  ["braces within a string", '{{ print "}}" now }}'],
  ["a computed name", "{{ include .Values.helper . }}"],
  ["a name with an escape", '{{ include "p\\x61ssword" . }}'],
  ["a helper whose name has an escape", '{{ define "\\x61" }}{{ now }}{{ end }}{{ include "a" . }}'],
  ["a helper that is named like a file", '{{ define "c/templates/a" }}{{ now }}{{ end }}'],
  ["a helper that values include", "", `a: '{{ include "secret" . }}'`],
  ["a helper that JSON includes", "", JSON.stringify({ a: '{{ template "secret" }}' })],
  ["a name that values compute", "", "a: '{{ include .Values.helper . }}'"],
  ["text that is decoded", "{{ $text := b64dec .a }}{{ tpl $text . }}"],
  ["text that values decode", "{{ tpl .a . }}", "a: '{{ tpl (b32dec .b) . }}'"],
  ["a function that values name", "", "generator: randNumeric"],
])("finds chance behind %s", (_, template, text) => {
  expect(reaches(template, text)).toBe(true);
});

it.each([
  ["helpers that nothing includes", '{{ include "name" . }}', `{"a": "{{ include \\"name\\" . }}"}`],
  ["fields and variables", "{{ $now := .Values.date }}{{ $now.keys }}{{ .randAlpha }}"],
  ["a decoder without tpl", "{{ b64dec .a }}"],
  ["a comment", "{{/* randAlpha */}}"],
  ["common words outside an action", 'now: {{ get . "date" }}', "# The values are now up to date."],
  ["a checksum of a file", '{{ include (print $.Template.BasePath "/a.yaml") . | sha256sum }}'],
  ["a file named by printf", '{{ include (printf "%s/a.yaml" .Template.BasePath) . }}'],
])("finds none in %s", (_, template, text) => {
  expect(reaches(template, text)).toBe(false);
});

it("allows a computed name where no helper uses chance", () => {
  expect(reachesChance(callsInTemplates('{{ define "a" }}a{{ end }}{{ include .name . }}'))).toBe(false);
});
