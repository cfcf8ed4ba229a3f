export const scalars =
  String.raw`y N yes No ON off oN tRUE ~ null Null nULL 0644 0o644 0O17 089 08.5 00 -0 -0.0 +12 0x1F -0x1f 0X1f 0b101 -0b11
  0x 1_000 _1 1_ 1__0.5 ._5 .5_0 1e3 1E-2 1e e5 1. .5 . +.5 -. 1.10 1.2.3 1:30 190:20:30 2001-12-14 2001-12-14t21:59:43Z 1e400
  12345678901234567890 0xFFFFFFFFFFFFFFFFF = << 500m 1Gi a#b a:b "1" 'yes' "\x41\u00e9\e\_" 'it''s'`.split(/\s+/);

export const documents = [
  ...scalars.map((scalar) => `a: ${scalar}`),
  ...[
    '!!str 1',
    '!!int "1"',
    '!!float 1',
    '!!bool "yes"',
    '!!binary aGk=',
    '!!null ""',
    '! 12',
    '!vault 12',
    '!x [1]',
    '!x {b: 1}',
  ].map((tagged) => `a: ${tagged}`),
  'a: 1\na: 2',
  'a: {b: 1}\na: {c: 2}',
  'y: a\n1: b\n0x10: c\n1.50: d\noff: e',
  'a: &x {b: 1, c: 1}\nd:\n  b: 2\n  <<: *x\n  c: 2',
  'a: &x {b: 1}\nc: &y {b: 2, d: 2}\ne: {<<: [*x, *y]}',
  'a: {"<<": 1}',
  'a: [<<]',
  '__proto__: {b: 1}\nconstructor: 2',
  'a: |+\n  b\n\nc: >-\n  d\n  e\n\n  f\ng: |2\n   h',
  'a: b\r\nc: |\r\n  d\r\n  e\r',
  'a: b\n  c\nd: "e\n  f"',
  'a:\n  b: [\n    1,\n  ]',
  'a:\n  b: {\nc: 1\n}',
  'a:\n  b: "c\nd"',
  "a:\n  - 'c\n  d'",
  'a: "b"# c',
  'a: [b]# c\nd: "#e"',
  'a:\n  b: "c\\\nd\n\n#e\n"\n  f: |\n    g',
  'a:\tb\t# c',
];
