import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileTemplate, standardFunctions, stringMap, TemplateError } from "./index.ts";

// The language and the functions are compared with Helm in test/parity/gotemplate.test.ts.

const render = (text, data = {}, options = {}) => compileTemplate(text, options)(data);

function failure(text, options = {}) {
  try {
    render(text, {}, options);
  } catch (error) {
    return error;
  }
  throw new Error(`${text} did not fail`);
}

describe("a missing key", () => {
  const data = { labels: stringMap({ a: "b" }) };

  test.each([
    ["default", "{{ .x }}|{{ .x.y }}|{{ .labels.x }}", "<no value>|<no value>|<no value>"],
    ["zero", "{{ .x }}|{{ .labels.x }}", "<no value>|"],
    ["error", '{{ index . "x" }}|{{ index .labels "x" }}', "<no value>|"],
  ])("under missingkey=%s", (missingKey, text, expected) => {
    expect(render(text, data, { missingKey })).toBe(expected);
  });

  test("is named with its line under missingkey=error", () => {
    expect(failure("a\n{{ .cluster }}", { missingKey: "error" }).message).toBe(
      'line 2: map has no entry for key "cluster"',
    );
  });
});

describe("limits", () => {
  const doubled = "{{ $l := list 1 }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}";
  const doubledMap = '{{ $d := dict }}{{ range 60 }}{{ $d = dict "a" $d "b" $d }}{{ end }}';

  test.each([
    "{{ range 1000000000000 }}{{ end }}",
    "{{ until 2000000000 }}",
    '{{ repeat 2000000000 "x" }}',
    '{{ indent 100000 (repeat 100000 "\\n") }}',
    '{{ printf "%900000000d" 1 }}',
    '{{ $s := "x" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}',
    "{{ $l := list 1 }}{{ range 60 }}{{ $l = concat $l $l }}{{ end }}",
    '{{ $s := repeat 100000 "x" }}{{ regexReplaceAll "x" $s $s }}',
    '{{ range 100000 }}{{ repeat 1000 "x" }}{{ end }}',
    '{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}',
    "{{ uniq (until 100000) }}",
    ...["toJson", "toYaml", "deepCopy", "toString"].map((name) => `${doubled}{{ ${name} $l }}`),
    `${doubledMap}{{ merge $d $d }}`,
  ])("stop %s", (text) => {
    expect(failure(text)).toMatchObject({ name: "TemplateError", code: "limit" });
  });

  test("include time", () => {
    const limits = { maxSteps: Number.POSITIVE_INFINITY, timeoutMs: 1 };
    expect(failure("{{ range 1000000000000 }}{{ end }}", { limits }).message).toContain("more than 1 ms");
  });

  test("turn a map that contains itself into an error", () => {
    expect(failure('{{ $d := dict }}{{ set $d "self" $d }}')).toBeInstanceOf(TemplateError);
  });

  test("include nesting", () => {
    expect(failure(`{{ ${"(".repeat(50_000)}1 }}`).message).toContain("nested more than 100");
  });

  test("are not needed for a pattern that would backtrack", () => {
    expect(render('{{ regexMatch "^(a+)+$" (print (repeat 5000 "a") "b") }}')).toBe("false");
  });
});

test("a template that edits its data edits a copy", () => {
  const data = { values: { a: "1" } };
  expect(render('{{ $_ := set .values "a" "2" }}{{ .values.a }}', data)).toBe("2");
  expect(data).toEqual({ values: { a: "1" } });
});

test("JavaScript's own properties are out of reach", () => {
  render('{{ merge (dict) (fromJson `{"__proto__": {"polluted": 1}}`) }}');
  expect({}.polluted).toBeUndefined();
  expect(render("{{ .constructor }}{{ .__proto__ }}")).toBe("<no value><no value>");
  expect(failure("{{ constructor }}").code).toBe("syntax");
});

test.each(["env", "expandenv", "getHostByName"])("%s does not exist", (name) => {
  expect(failure(`{{ ${name} "x" }}`).message).toBe(`line 1: function "${name}" not defined`);
});

test("key generation says that it is unsupported", () => {
  expect(failure('{{ genPrivateKey "rsa" }}').message).toContain("not supported");
});

test("any sequence of tokens gives text or a TemplateError", () => {
  const syntax = '{{ }} {{- -}} if range with else end ( ) | . .a $ $x := , 1 -1 2.5 "s" nil'.split(" ");
  const token = fc.oneof(fc.constantFrom(...syntax), fc.constantFrom(...Object.keys(standardFunctions())));
  const property = fc.property(fc.array(token, { maxLength: 6 }), (tokens) => {
    try {
      expect(render(`{{ ${tokens.join(" ")} }}`, { a: [1, { b: null }] })).toBeTypeOf("string");
    } catch (error) {
      expect(error).toBeInstanceOf(TemplateError);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
