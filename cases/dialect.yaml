# yaml-language-server: $schema=schema.json
# Jinja as Transformers runs it, one construct a case, grouped by the kind of difference that another
# engine may show. Each case brings its own template, so one model is enough.
version: 1
models: [smollm2]

anchors:
  - &hi [{role: user, content: Hi}]
  - &hi-yo [{role: user, content: Hi}, {role: assistant, content: Yo}]

cases:
  # Printing scalars
  - name: print-scalar-none
    chat_template: "{{ n }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: print-scalar-bools
    chat_template: "{{ true }} {{ False }}"
    messages: *hi
  - name: print-scalar-float-plain
    chat_template: "{{ 1.0 }} {{ 0.1 + 0.2 }} {{ 2.50 }}"
    messages: *hi
  - name: print-scalar-float-neg-zero
    chat_template: "{{ nz }}"
    chat_template_kwargs: {nz: -0.0}
    messages: *hi
  - name: print-scalar-float-1e16
    chat_template: "{{ 1e16 }}"
    messages: *hi
  - name: print-scalar-float-small
    chat_template: "{{ 0.0001 }} {{ 0.00001 }} {{ 1.5e-7 }}"
    messages: *hi
  - name: print-scalar-float-inf
    chat_template: "{{ 'inf'|float }} {{ '-inf'|float }} {{ 'nan'|float }}"
    messages: *hi
  - name: print-scalar-float-concat
    chat_template: "{{ 'x' ~ 1e-7 ~ 1e21 }}"
    messages: *hi
  - name: print-scalar-u64
    chat_template: "{{ u64 }}"
    chat_template_kwargs: {u64: 18446744073709551615}
    messages: *hi
  - name: print-scalar-i128
    chat_template: "{{ i128 }}"
    chat_template_kwargs: {i128: -1267650600228229401496703205376}
    messages: *hi

  # Printing lists and dicts
  - name: print-container-list
    chat_template: "{{ [1, 'a', none, true, 1.5] }}"
    messages: *hi
  - name: print-container-dict
    chat_template: "{{ d }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: print-container-tuple
    chat_template: "{{ (1, 'a') }} {{ (1,) }} {{ () }}"
    messages: *hi
  - name: print-container-floats
    chat_template: "{{ fl }}"
    chat_template_kwargs: {fl: [1.0, 1.0e-05, 1.0e+16, 1.5e+300, 123456789.125, 5.0e-324]}
    messages: *hi
  - name: print-container-double-quote
    chat_template: |-
      {{ ['say "x"'] }}
    messages: *hi
  - name: print-container-both-quotes
    chat_template: "{{ [q] }}"
    chat_template_kwargs: {q: 'it''s "x" \'}
    messages: *hi
  - name: print-container-controls
    chat_template: "{{ [ctl] }}"
    chat_template_kwargs: {ctl: "\u0000\u0007\u0008\u000C\u001B\u007F"}
    messages: *hi
  - name: print-container-latin1-unprintable
    chat_template: "{{ [nbsp] }}"
    chat_template_kwargs: {nbsp: "a\u00A0\u00AD\u0085b"}
    messages: *hi
  - name: print-container-line-separator
    chat_template: "{{ [ls] }}"
    chat_template_kwargs: {ls: "a\u2028b"}
    messages: *hi
  - name: print-container-emoji-cjk
    chat_template: "{{ [uni] }}"
    chat_template_kwargs: {uni: "é😀日本"}
    messages: *hi
  - name: print-container-private-use
    chat_template: "{{ [pua] }}"
    chat_template_kwargs: {pua: "\uE000\U000F0000"}
    messages: *hi
  - name: print-container-new-unicode
    chat_template: "{{ [u15] }}"
    chat_template_kwargs: {u15: "\U0001FAE8"}
    messages: *hi
  - name: print-container-undefined-item
    chat_template: "{{ [nope] }}"
    messages: *hi
  - name: print-container-messages
    chat_template: "{{ messages }}"
    messages: *hi-yo
  - name: print-container-concat
    chat_template: "{{ 'x' ~ [nbsp] ~ d }}"
    chat_template_kwargs: {d: {b: 1, a: 2}, nbsp: "a\u00A0\u00AD\u0085b"}
    messages: *hi
  - name: print-container-list-sum
    chat_template: "{{ l + [4] }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: print-container-range
    chat_template: "{{ range(3) }}"
    messages: *hi
  - name: print-container-dict-items
    chat_template: "{{ d.items() }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: print-container-dict-values
    chat_template: "{{ d.values() }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: print-container-items-list
    chat_template: "{{ d.items()|list }} {{ d|items|list }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: print-container-namespace
    chat_template: "{{ namespace(b=1, a=2) }}"
    messages: *hi
  - name: print-container-macro
    chat_template: "{% macro m() %}{% endmacro %}{{ m }}"
    messages: *hi
  - name: print-container-pprint
    chat_template: "{{ d|pprint }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: print-pprint-over-lines
    chat_template: "{{ {'z': ['ab ' * 9] * 3, 'a': ('one two ' * 12,), 'm': {}}|pprint }}"
    messages: *hi
  - name: print-pprint-long-string
    chat_template: "{{ ('one two ' * 12 ~ '\\nthree')|pprint }}"
    messages: *hi

  # The tojson filter
  - name: tojson-dict
    chat_template: "{{ d|tojson }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-list
    chat_template: "{{ [1, none, true, 'a', []]|tojson }}"
    messages: *hi
  - name: tojson-unicode
    chat_template: "{{ uni|tojson }}"
    chat_template_kwargs: {uni: "é😀日本"}
    messages: *hi
  - name: tojson-controls
    chat_template: "{{ ctl|tojson }}"
    chat_template_kwargs: {ctl: "\u0000\u0007\u0008\u000C\u001B\u007F"}
    messages: *hi
  - name: tojson-quotes
    chat_template: "{{ q|tojson }}"
    chat_template_kwargs: {q: 'it''s "x" \'}
    messages: *hi
  - name: tojson-ascii-false
    chat_template: "{{ uni|tojson(ensure_ascii=false) }}"
    chat_template_kwargs: {uni: "é😀日本"}
    messages: *hi
  - name: tojson-ascii-del
    chat_template: "{{ ctl|tojson(ensure_ascii=true) }}"
    chat_template_kwargs: {ctl: "\u0000\u0007\u0008\u000C\u001B\u007F"}
    messages: *hi
  - name: tojson-positional-is-ascii
    chat_template: "{{ [uni]|tojson(2) }}"
    chat_template_kwargs: {uni: "é😀日本"}
    messages: *hi
  - name: tojson-indent
    chat_template: "{{ deep|tojson(indent=2) }}"
    chat_template_kwargs: {deep: {z: {k: [1, {}]}, a: []}}
    messages: *hi
  - name: tojson-indent-zero
    chat_template: "{{ d|tojson(indent=0) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-indent-string
    chat_template: |-
      {{ d|tojson(indent='\t') }}
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-indent-none
    chat_template: "{{ d|tojson(indent=none) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-indent-empty
    chat_template: "{{ [[], {}]|tojson(indent=4) }}"
    messages: *hi
  - name: tojson-separators
    chat_template: "{{ d|tojson(separators=(',', ':')) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-sort-keys
    chat_template: "{{ deep|tojson(sort_keys=true) }}"
    chat_template_kwargs: {deep: {z: {k: [1, {}]}, a: []}}
    messages: *hi
  - name: tojson-unknown-option
    chat_template: "{{ d|tojson(colour=1) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-nan
    chat_template: "{{ ['nan'|float, 'inf'|float]|tojson }}"
    messages: *hi
  - name: tojson-u64
    chat_template: "{{ [u64, i128]|tojson }}"
    chat_template_kwargs: {u64: 18446744073709551615, i128: -1267650600228229401496703205376}
    messages: *hi
  - name: tojson-tuple-key
    chat_template: "{{ {(1, 2): 1}|tojson }}"
    messages: *hi
  - name: tojson-tuple
    chat_template: "{{ (1, 2)|tojson }}"
    messages: *hi
  - name: tojson-nested-undefined
    chat_template: "{{ {'a': nope}|tojson }}"
    messages: *hi
  - name: tojson-none
    chat_template: "{{ n|tojson }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: tojson-keys-view
    chat_template: "{{ d.keys()|tojson }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: tojson-range
    chat_template: "{{ range(2)|tojson }}"
    messages: *hi
  - name: tojson-list-sum
    chat_template: "{{ (l + l)|tojson }}{{ l[1:]|tojson }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: tojson-then-plus
    chat_template: "{{ '<' + l|tojson + '>' }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi

  # Big integers
  - name: big-int-print
    chat_template: "{% set big = 1000000000000000000000000000000000000000001 %}{{ big }}"
    messages: *hi
  - name: big-int-tojson
    chat_template: "{% set big = 1000000000000000000000000000000000000000001 %}{{ {'x': big}|tojson }}"
    messages: *hi
  - name: big-int-add
    chat_template: "{% set big = 1000000000000000000000000000000000000000001 %}{{ big + 1 }}"
    messages: *hi
  - name: big-int-pow
    chat_template: "{{ 2 ** 200 }}"
    messages: *hi
  - name: big-int-compare
    chat_template: "{% set big = 1000000000000000000000000000000000000000001 %}{{ big > 0 }} {{ -big < 1.5 }} {{ big == 1e42 }} {{ big < 1e43 }} {{ [big, 1, -big]|sort }}"
    messages: *hi
  - name: big-int-to-float
    chat_template: "{% set big = 1000000000000000000000000000000000000000001 %}{{ big|float }}"
    messages: *hi
  - name: big-int-least
    chat_template: "{{ -170141183460469231731687303715884105728 + 1 }}"
    messages: *hi
  - name: big-int-divide
    chat_template: "{{ 9007199254740993 / 1 }} {{ 12345678901234567891 / -1000 }} {{ 1 / 12345678901234567891 }}"
    messages: *hi
  - name: big-int-as-target
    chat_template: "{% set 1000000000000000000000000000000000000000001 = 1 %}"
    messages: *hi

  # Arithmetic
  - name: arithmetic-div
    chat_template: "{{ 7 / 2 }} {{ 4 / 2 }}"
    messages: *hi
  - name: arithmetic-floor-div
    chat_template: "{{ 7 // 2 }} {{ -7 // 2 }} {{ 7 // -2 }} {{ 7.5 // 2 }}"
    messages: *hi
  - name: arithmetic-div-zero
    chat_template: "{{ 1 / zero }}"
    chat_template_kwargs: {zero: 0}
    messages: *hi
  - name: arithmetic-floor-div-zero
    chat_template: "{{ 1 // zero }}"
    chat_template_kwargs: {zero: 0}
    messages: *hi
  - name: arithmetic-float-div-zero
    chat_template: "{{ 1.0 / zero }}"
    chat_template_kwargs: {zero: 0}
    messages: *hi
  - name: arithmetic-pow-negative
    chat_template: "{{ 2 ** -1 }}"
    messages: *hi
  - name: arithmetic-bool-add
    chat_template: "{{ true + true }} {{ true * 3 }}"
    messages: *hi
  - name: arithmetic-neg-bool
    chat_template: "{{ -true }}"
    messages: *hi

  # Operators
  - name: operator-str-plus-int
    chat_template: "{{ s + 1 }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: operator-str-plus-none
    chat_template: "{{ s + n }}"
    chat_template_kwargs: {"n": null, s: Hello world}
    messages: *hi
  - name: operator-list-plus-str
    chat_template: "{{ l + s }}"
    chat_template_kwargs: {s: Hello world, l: [3, 1, 2]}
    messages: *hi
  - name: operator-str-plus-dict
    chat_template: "{{ s + d }}"
    chat_template_kwargs: {s: Hello world, d: {b: 1, a: 2}}
    messages: *hi
  - name: operator-list-plus-undefined
    chat_template: "{{ l + nope }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: operator-list-plus-tuple
    chat_template: "{{ l + (1, 2) }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: operator-list-plus-range
    chat_template: "{{ l + range(2) }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: operator-list-plus-generator
    chat_template: "{{ l + l|select }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: operator-tilde-mixed
    chat_template: "{{ 1 ~ n ~ true ~ nope ~ 1.0 }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: operator-tilde-precedence
    chat_template: "{{ 'a' ~ 2 * 3 + 'b' }}"
    messages: *hi
  - name: operator-str-times-negative
    chat_template: "[{{ 'ab' * -1 }}]"
    messages: *hi
  - name: operator-str-times-float
    chat_template: "{{ 'ab' * 2.0 }}"
    messages: *hi
  - name: operator-list-times
    chat_template: "{{ [1] * 2 }}"
    messages: *hi
  - name: operator-and-or-values
    chat_template: "{{ 0 or 'b' }} {{ 'a' and [] }} {{ n or n }}"
    chat_template_kwargs: {"n": null}
    messages: *hi

  # Comparisons
  - name: compare-int-float
    chat_template: "{{ 1 == 1.0 }} {{ 1 < 1.5 }}"
    messages: *hi
  - name: compare-bool-int
    chat_template: "{{ true == 1 }} {{ false == 0 }} {{ true < 2 }}"
    messages: *hi
  - name: compare-str-lt-int
    chat_template: "{{ s < 1 }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: compare-none-gt-int
    chat_template: "{{ n > 0 }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: compare-undefined-gt-int
    chat_template: "{{ nope > 0 }}"
    messages: *hi
  - name: compare-list-gt-int
    chat_template: "{{ l > 0 }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: compare-list-order
    chat_template: "{{ [1, 2] < [1, 3] }}"
    messages: *hi
  - name: compare-list-eq-tuple
    chat_template: "{{ [1, 2] == (1, 2) }}"
    messages: *hi
  - name: compare-dict-eq-order
    chat_template: "{{ {'a': 1, 'b': 2} == {'b': 2, 'a': 1} }}"
    messages: *hi
  - name: compare-undefined-eq
    chat_template: "{{ nope == nada }} {{ nope == none }} {{ nope != '' }}"
    messages: *hi
  - name: compare-chain-mixed
    chat_template: "{{ 1 < 2 < s }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: compare-str-order
    chat_template: "{{ 'Z' < 'a' }} {{ 'é' > 'z' }}"
    messages: *hi
  - name: compare-test-gt-mixed
    chat_template: "{{ s is gt 1 }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi

  # The in operator
  - name: membership-substring
    chat_template: "{{ 'ell' in s }} {{ '' in s }} {{ 'z' not in s }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: membership-dict-key
    chat_template: "{{ 'a' in d }} {{ 1 in d }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: membership-int-in-str
    chat_template: "{{ 1 in 'a1' }}"
    messages: *hi
  - name: membership-none-in-str
    chat_template: "{{ n in s }}"
    chat_template_kwargs: {"n": null, s: Hello world}
    messages: *hi
  - name: membership-in-none
    chat_template: "{{ 'a' in n }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: membership-in-int
    chat_template: "{{ 'a' in 3 }}"
    messages: *hi
  - name: membership-undefined-in-list
    chat_template: "{{ nope in l }} {{ nope in d }}"
    chat_template_kwargs: {l: [3, 1, 2], d: {b: 1, a: 2}}
    messages: *hi
  - name: membership-list-in-dict
    chat_template: "{{ l in d }}"
    chat_template_kwargs: {l: [3, 1, 2], d: {b: 1, a: 2}}
    messages: *hi
  - name: membership-in-namespace
    chat_template: "{{ 'a' in namespace(a=1) }}"
    messages: *hi

  # String formatting
  - name: format-percent-str
    chat_template: "{{ '<%s>' % s }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: format-percent-tuple
    chat_template: "{{ '%s=%d' % ('a', 3) }}"
    messages: *hi
  - name: format-percent-dict
    chat_template: "{{ '%(a)s' % d }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: format-percent-too-few
    chat_template: "{{ '%s %s' % s }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: format-filter-list
    chat_template: "{{ '%s %s'|format(l, n) }}"
    chat_template_kwargs: {"n": null, l: [3, 1, 2]}
    messages: *hi
  - name: format-filter-repr
    chat_template: "{{ '%r'|format(s) }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: format-method
    chat_template: "{{ '{} {}'.format(s, 1) }} {{ '{1}{0}'.format('a', 'b') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: format-method-named
    chat_template: "{{ '{x}{{}}'.format(x=1) }}"
    messages: *hi
  - name: format-method-repr
    chat_template: "{{ '{!r}'.format(s) }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: format-method-values
    chat_template: "{{ '{} {} {} {}'.format(n, true, d, 1e-7) }}"
    chat_template_kwargs: {"n": null, d: {b: 1, a: 2}}
    messages: *hi
  - name: format-negative-zero
    chat_template: "{{ '{:z.1f} {:z.1f} {:.1f}'.format(-0.01, -0.1, -0.01) }}"
    messages: *hi
  - name: format-keyword-named-value
    chat_template: "{{ '%(value)s'|format(value=1) }}"
    messages: *hi

  # Tests
  - name: is-test-none-iterable
    chat_template: "{{ n is iterable }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: is-test-undefined-iterable
    chat_template: "{{ nope is iterable }}"
    messages: *hi
  - name: is-test-str-sequence
    chat_template: "{{ s is sequence }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: is-test-dict-sequence
    chat_template: "{{ d is sequence }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: is-test-list-sequence
    chat_template: "{{ l is sequence }} {{ (1,) is sequence }} {{ n is sequence }}"
    chat_template_kwargs: {"n": null, l: [3, 1, 2]}
    messages: *hi
  - name: is-test-slice-sequence
    chat_template: "{{ l[1:] is sequence }} {{ (l + l) is sequence }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: is-test-generator-sequence
    chat_template: "{{ l|select is sequence }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: is-test-split-sequence
    chat_template: "{{ s.split() is sequence }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: is-test-bool-integer
    chat_template: "{{ true is integer }} {{ 1 is boolean }} {{ 1.0 is integer }} {{ 1 is float }}"
    messages: *hi
  - name: is-test-mapping
    chat_template: "{{ d is mapping }} {{ l is mapping }} {{ nope is mapping }}"
    chat_template_kwargs: {l: [3, 1, 2], d: {b: 1, a: 2}}
    messages: *hi
  - name: is-test-namespace-iterable
    chat_template: "{{ namespace() is iterable }}"
    messages: *hi
  - name: is-test-string
    chat_template: "{{ s is string }} {{ n is string }} {{ nope is string }}"
    chat_template_kwargs: {"n": null, s: Hello world}
    messages: *hi
  - name: is-test-sameas
    chat_template: "{{ false is sameas false }} {{ 0 is sameas false }} {{ n is sameas none }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: is-test-none
    chat_template: "{{ nope is none }} {{ n is defined }} {{ nope is undefined }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: is-test-odd-even
    chat_template: "{{ 3 is odd }} {{ -3 is odd }} {{ 4.0 is even }} {{ 9 is divisibleby 3 }}"
    messages: *hi
  - name: is-test-odd-string
    chat_template: "{{ s is odd }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: is-test-in
    chat_template: "{{ 1 is in l }} {{ 1 is eq 1 }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi

  # Attribute and item lookup
  - name: lookup-key-items-attr
    chat_template: "{{ sh.items is mapping }}"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-items-item
    chat_template: "{{ sh['items'] }}"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-items-chain
    chat_template: "[{{ sh.items.type }}]"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-items-tojson
    chat_template: "{{ sh.items|tojson }}"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-values-attr
    chat_template: "{{ sh.values is string }}"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-values-loop
    chat_template: "{% for x in sh.values %}{{ x }}{% endfor %}"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-type
    chat_template: "{{ sh.type }}"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-key-update-attr
    chat_template: "[{{ sh.update }}]"
    chat_template_kwargs: {sh: {items: {type: string}, keys: K, values: V, get: G, type: array, update: U, pop: P}}
    messages: *hi
  - name: lookup-no-items-attr-truthy
    chat_template: "{{ 'y' if d.items else 'n' }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: lookup-no-items-item-truthy
    chat_template: "{{ 'y' if d['items'] else 'n' }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: lookup-no-items-get
    chat_template: "{{ d.get('items') }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: lookup-str-title-defined
    chat_template: "{{ s.title is defined }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: lookup-str-unknown-attr
    chat_template: "[{{ s.text }}{{ s['text'] }}]"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: lookup-method-as-value
    chat_template: "{% set f = s.upper %}{{ f() }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: lookup-underscore-key
    chat_template: "{{ {'_a': 1}._a }}"
    messages: *hi
  - name: lookup-dunder
    chat_template: "[{{ s.__class__ }}]"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: lookup-numeric-attr
    chat_template: "{{ l.0 }} {{ messages.0.role }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi-yo
  - name: lookup-numeric-attr-twice
    chat_template: "{{ [[1, 2]].0.1 }}"
    messages: *hi
  - name: lookup-none-attr-attr
    chat_template: "{{ n.a.b }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: lookup-int-real
    chat_template: "{{ zero.real }}"
    chat_template_kwargs: {zero: 0}
    messages: *hi
  - name: lookup-attr-underscore
    chat_template: "[{{ 'a'|attr('__class__') }}{{ {'_a': 1}|attr('_a') }}]"
    messages: *hi

  # Indexes and slices
  - name: subscript-negative
    chat_template: "{{ l[-1] }} {{ s[-1] }}"
    chat_template_kwargs: {s: Hello world, l: [3, 1, 2]}
    messages: *hi
  - name: subscript-out-of-range
    chat_template: "[{{ l[9] }}{{ l[-9] }}{{ s[99] }}]"
    chat_template_kwargs: {s: Hello world, l: [3, 1, 2]}
    messages: *hi
  - name: subscript-bool-index
    chat_template: "{{ l[true] }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: subscript-float-index
    chat_template: "[{{ l[1.0] }}]"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: subscript-unicode
    chat_template: "{{ uni[1] }}{{ uni[1:3] }}{{ uni|length }}"
    chat_template_kwargs: {uni: "é😀日本"}
    messages: *hi
  - name: subscript-slices
    chat_template: "{{ l[:2] }} {{ l[-2:] }} {{ l[2:1] }} {{ l[:-9] }} {{ l[1:99] }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: subscript-negative-step
    chat_template: "{{ l[2:0:-1] }} {{ l[-1:-9:-2] }} {{ s[3::-2] }} {{ l[0:2:-1] }}"
    chat_template_kwargs: {s: Hello world, l: [3, 1, 2]}
    messages: *hi
  - name: subscript-empty-reverse
    chat_template: "{{ [][::-1] }}{{ ''[::-1] }}"
    messages: *hi
  - name: subscript-none-bounds
    chat_template: "{{ l[n:n] }}"
    chat_template_kwargs: {"n": null, l: [3, 1, 2]}
    messages: *hi
  - name: subscript-undefined-bound
    chat_template: "{{ l[nope:] }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: subscript-slice-none
    chat_template: "[{{ n[1:] }}]"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: subscript-slice-undefined
    chat_template: "[{{ nope[1:] }}]"
    messages: *hi
  - name: subscript-slice-int
    chat_template: "[{{ zero[1:] }}]"
    chat_template_kwargs: {zero: 0}
    messages: *hi
  - name: subscript-slice-tuple
    chat_template: "{{ (1, 2, 3)[1:] }}"
    messages: *hi

  # Undefined values
  - name: undefined-print
    chat_template: "[{{ nope }}{{ d.nope }}]"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: undefined-attr
    chat_template: "{{ nope.a }}"
    messages: *hi
  - name: undefined-attr-defined
    chat_template: "{{ nope.a is defined }}"
    messages: *hi
  - name: undefined-call
    chat_template: "{{ nope() }}"
    messages: *hi
  - name: undefined-loop
    chat_template: "{% for x in nope %}x{% else %}e{% endfor %}"
    messages: *hi
  - name: undefined-length
    chat_template: "{{ nope|length }}"
    messages: *hi
  - name: undefined-list
    chat_template: "{{ nope|list }}"
    messages: *hi
  - name: undefined-join
    chat_template: "[{{ nope|join(',') }}]"
    messages: *hi
  - name: undefined-dictsort
    chat_template: "{{ nope|dictsort }}"
    messages: *hi
  - name: undefined-first
    chat_template: "[{{ nope|first }}]"
    messages: *hi
  - name: undefined-int
    chat_template: "{{ nope|int }}"
    messages: *hi
  - name: undefined-float
    chat_template: "{{ nope|float }}"
    messages: *hi
  - name: undefined-default-keyword
    chat_template: "{{ ''|default('x', boolean=true) }}"
    messages: *hi
  - name: undefined-selectattr
    chat_template: "{{ nope|selectattr('a')|list }}"
    messages: *hi
  - name: undefined-inline-if-plus
    chat_template: "{{ 'x' + ('a' if false) }}"
    messages: *hi
  - name: undefined-negate
    chat_template: "{{ -nope }}"
    messages: *hi

  # None
  - name: none-value-loop
    chat_template: "{% for x in n %}x{% endfor %}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-loop-tools
    chat_template: "{% for t in tools %}x{% endfor %}"
    messages: *hi
  - name: none-value-loop-int
    chat_template: "{% for x in zero %}x{% endfor %}"
    chat_template_kwargs: {zero: 0}
    messages: *hi
  - name: none-value-length
    chat_template: "{{ n|length }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-join
    chat_template: "[{{ n|join }}]"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-trim
    chat_template: "{{ n|trim }} {{ n|string }} {{ n|upper }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-selectattr
    chat_template: "{{ n|selectattr('a')|list }} {{ n|map('trim')|list }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-first
    chat_template: "{{ n|first }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-unique
    chat_template: "{{ n|unique|list }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: none-value-method
    chat_template: "{{ n.strip() }}"
    chat_template_kwargs: {"n": null}
    messages: *hi

  # Unicode text
  - name: unicode-text-trim-separators
    chat_template: "[{{ fs|trim }}]"
    chat_template_kwargs: {fs: "\u001C\u001F a\u001Db \u001E"}
    messages: *hi
  - name: unicode-text-strip-separators
    chat_template: "[{{ fs.strip() }}|{{ fs.lstrip() }}|{{ fs.rstrip() }}]"
    chat_template_kwargs: {fs: "\u001C\u001F a\u001Db \u001E"}
    messages: *hi
  - name: unicode-text-trim-wide
    chat_template: "[{{ ws|trim }}|{{ ws.strip() }}]"
    chat_template_kwargs: {ws: "\u3000\u00A0\u0085a\u2003b\u2028\u000B"}
    messages: *hi
  - name: unicode-text-trim-zero-width
    chat_template: "[{{ zw|trim }}]"
    chat_template_kwargs: {zw: "\u200Ba\u200D\uFEFF"}
    messages: *hi
  - name: unicode-text-isspace
    chat_template: |-
      {{ '\x1c'.isspace() }}
    messages: *hi
  - name: unicode-text-splitlines
    chat_template: "{{ lines.splitlines()|join('|') }}"
    chat_template_kwargs: {lines: "a\rb\r\nc\u000Bd\u2028e\n"}
    messages: *hi
  - name: unicode-text-upper-sharp-s
    chat_template: "{{ 'straße ǆ'|upper }} {{ 'ΟΔΟΣ İ'|lower }}"
    messages: *hi
  - name: unicode-text-capitalize-digraph
    chat_template: "{{ 'ǆa'|capitalize }} {{ 'ßa'.capitalize() }}"
    messages: *hi
  - name: unicode-text-isalpha
    chat_template: "{{ 'क\u093F'.isalpha() }}"
    messages: *hi

  # String methods
  - name: str-method-strip-chars
    chat_template: |-
      {{ 'xxaxy'.strip('xy') }} {{ '\n\na\n'.lstrip('\n') }}|{{ 'a\n '.rstrip('\n') }}
    messages: *hi
  - name: str-method-strip-none
    chat_template: "{{ ' a '.strip(none) }}"
    messages: *hi
  - name: str-method-split
    chat_template: "{{ 'a,b,,c'.split(',') }} {{ ' a  b '.split() }} {{ ''.split(',') }} {{ ''.split() }}"
    messages: *hi
  - name: str-method-split-max
    chat_template: "{{ 'a,b,c'.split(',', 1) }} {{ 'a,b'.split(',', 0) }} {{ 'a,b'.split(',', -1) }}"
    messages: *hi
  - name: str-method-split-keyword
    chat_template: "{{ 'a,b,c'.split(',', maxsplit=1) }}"
    messages: *hi
  - name: str-method-split-empty-separator
    chat_template: "{{ s.split('') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-rsplit
    chat_template: "{{ 'a,b,c'.rsplit(',', 1) }}"
    messages: *hi
  - name: str-method-partition
    chat_template: "{{ 'a=b=c'.partition('=') }} {{ 'a=b=c'.rpartition('=') }}"
    messages: *hi
  - name: str-method-startswith-list
    chat_template: "{{ s.startswith(['He']) }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-startswith-offset
    chat_template: "{{ s.startswith('e', 1) }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-removeprefix
    chat_template: "{{ s.removeprefix('He') }} {{ s.removesuffix('ld') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-replace
    chat_template: "{{ s.replace('l', 'L', 2) }} {{ 'ab'.replace('', '-') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-replace-none
    chat_template: "{{ s.replace('l', n) }}"
    chat_template_kwargs: {"n": null, s: Hello world}
    messages: *hi
  - name: str-method-find
    chat_template: "{{ uni.find('日') }} {{ s.rfind('l') }} {{ s.find('z') }}"
    chat_template_kwargs: {s: Hello world, uni: "é😀日本"}
    messages: *hi
  - name: str-method-index
    chat_template: "{{ s.index('l') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-index-missing
    chat_template: "{{ s.index('z') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: str-method-join
    chat_template: "{{ '-'.join(['a', 'b']) }} {{ '-'.join(d) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: str-method-join-ints
    chat_template: "{{ '-'.join(l) }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: str-method-capitalize
    chat_template: "{{ 'hELLO wORLD'.capitalize() }}"
    messages: *hi
  - name: str-method-zfill
    chat_template: "{{ '7'.zfill(3) }}"
    messages: *hi
  - name: str-method-casefold
    chat_template: "{{ 'Ab'.casefold() }} {{ 'Ab'.swapcase() }}"
    messages: *hi
  - name: str-method-encode
    chat_template: "{{ 'é'.encode('utf-8')|length }}"
    messages: *hi
  - name: str-method-translate
    chat_template: "{{ 'hello'.translate(''.maketrans('el', 'é1', 'o')) }} {{ 'abc'.translate({97: '<>', 98: none, 99: 65}) }}"
    messages: *hi
  - name: str-method-isnumeric-ideographs
    chat_template: "{{ '一万'.isnumeric() }} {{ '日本'.isnumeric() }}"
    messages: *hi

  # List and dict methods
  - name: collection-method-get
    chat_template: "{{ d.get('a') }} {{ d.get('z') }} {{ d.get('z', 5) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: collection-method-get-null-value
    chat_template: "{{ {'a': none}.get('a', 5) }}"
    messages: *hi
  - name: collection-method-get-keyword
    chat_template: "{{ d.get('z', default=5) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: collection-method-get-unhashable
    chat_template: "{{ d.get(l) }}"
    chat_template_kwargs: {l: [3, 1, 2], d: {b: 1, a: 2}}
    messages: *hi
  - name: collection-method-items-on-str
    chat_template: "{{ s.items() }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: collection-method-views
    chat_template: "{{ d.keys()|list }} {{ d.values()|list }} {{ d.items()|length }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: collection-method-dict-copy
    chat_template: "{{ d.copy() }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: collection-method-list-copy
    chat_template: "{{ l.copy() }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: collection-method-list-count
    chat_template: "{{ l.count(2) }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi

  # Mutation, which the sandbox forbids
  - name: mutation-append
    chat_template: "{% set a = [] %}{{ a.append(1) }}"
    messages: *hi
  - name: mutation-pop
    chat_template: "{{ l.pop() }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: mutation-update
    chat_template: "{% set _ = d.update({'z': 1}) %}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: mutation-dict-pop
    chat_template: "{{ d.pop('a') }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: mutation-sort
    chat_template: "{{ l.sort() }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: mutation-not-reached
    chat_template: "{% if false %}{{ l.append(1) }}{% endif %}ok"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: mutation-set-item
    chat_template: "{% set d['a'] = 1 %}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: mutation-set-block-on-dict
    chat_template: "{% set d.a %}x{% endset %}{{ d.a }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi

  # Filters that give generators
  - name: generator-empty-truthy
    chat_template: "{{ 'y' if messages|selectattr('role', 'eq', 'tool') else 'n' }}"
    messages: *hi-yo
  - name: generator-map-truthy
    chat_template: "{{ 'y' if []|map('trim') else 'n' }}"
    messages: *hi
  - name: generator-length
    chat_template: "{{ messages|selectattr('role')|length }}"
    messages: *hi-yo
  - name: generator-map-length
    chat_template: "{{ l|map('string')|length }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-items-length
    chat_template: "{{ d|items|length }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: generator-reverse-length
    chat_template: "{{ l|reverse|length }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-slice
    chat_template: "{{ (l|select)[1:] }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-first
    chat_template: "{{ l|select|first }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-twice
    chat_template: "{% set g = l|select %}{{ g|list }}{{ g|list }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-first-twice
    chat_template: "{% set g = l|select %}{{ g|first }}{{ g|first }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-loop-length
    chat_template: "{% for x in l|select %}{{ loop.length }}{{ loop.last }}{{ loop.revindex }}{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-lazy-error
    chat_template: "{% set g = l|map('nosuch') %}ok"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generator-keyword-named-value
    chat_template: "{{ [1]|select(value=1)|list }}"
    messages: *hi

  # Filters
  - name: filter-trim-chars
    chat_template: "{{ 'xax'|trim('x') }}"
    messages: *hi
  - name: filter-trim-list
    chat_template: "{{ l|trim }} {{ d|upper }}"
    chat_template_kwargs: {l: [3, 1, 2], d: {b: 1, a: 2}}
    messages: *hi
  - name: filter-join
    chat_template: "{{ [1, none, true, 'a', [2]]|join(', ') }}"
    messages: *hi
  - name: filter-join-float
    chat_template: "{{ fl|join(' ') }}"
    chat_template_kwargs: {fl: [1.0, 1.0e-05, 1.0e+16, 1.5e+300, 123456789.125, 5.0e-324]}
    messages: *hi
  - name: filter-join-str
    chat_template: "{{ 'abc'|join('-') }} {{ d|join }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: filter-replace
    chat_template: "{{ s|replace('l', 'L', 1) }} {{ 121|replace(1, 3) }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: filter-capitalize
    chat_template: "{{ 'tool_CALL x'|capitalize }}"
    messages: *hi
  - name: filter-int
    chat_template: "{{ '42'|int }} {{ 3.9|int }} {{ '3.9'|int }} {{ true|int }}"
    messages: *hi
  - name: filter-int-default
    chat_template: "{{ 'x'|int(7) }} {{ 'ff'|int(base=16) }}"
    messages: *hi
  - name: filter-int-spaces
    chat_template: "{{ ' 1_0 '|int }}"
    messages: *hi
  - name: filter-float-bad
    chat_template: "{{ 'x'|float }} {{ n|float }}"
    chat_template_kwargs: {"n": null}
    messages: *hi
  - name: filter-round-half
    chat_template: "{{ 2.5|round }} {{ 0.125|round(2) }} {{ 2.675|round(2) }} {{ 3|round }}"
    messages: *hi
  - name: filter-abs
    chat_template: "{{ -3|abs }}"
    messages: *hi
  - name: filter-first-last
    chat_template: "{{ s|first }}{{ l|last }}{{ d|first }}[{{ []|first }}]"
    chat_template_kwargs: {s: Hello world, l: [3, 1, 2], d: {b: 1, a: 2}}
    messages: *hi
  - name: filter-sort
    chat_template: "{{ ['b', 'A', 'a', 'B']|sort }} {{ l|sort(reverse=true) }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: filter-sort-reverse-stable
    chat_template: "{{ ['a', 'A', 'b']|sort(reverse=true) }}"
    messages: *hi
  - name: filter-sort-attribute
    chat_template: "{{ messages|sort(attribute='role')|map(attribute='role')|list }}"
    messages: *hi-yo
  - name: filter-sort-mixed
    chat_template: "{{ [1, 'a', none]|sort }}"
    messages: *hi
  - name: filter-dictsort-case
    chat_template: "{{ {'b': 1, 'A': 2, '_': 3, 'a': 4}|dictsort }}"
    messages: *hi
  - name: filter-dictsort-unicode
    chat_template: "{{ {'st': 1, 'ß': 2, 'é': 3}|dictsort }}"
    messages: *hi
  - name: filter-dictsort-str
    chat_template: "{{ s|dictsort }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: filter-items-list
    chat_template: "{{ l|items|list }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: filter-unique-dicts
    chat_template: "{{ [d, d]|unique|list }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: filter-min-max
    chat_template: "{{ l|min }} {{ ['a', 'B']|max }} [{{ []|max }}]"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: filter-sum
    chat_template: "{{ l|sum }} {{ [0.5, 1]|sum }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: filter-sum-start
    chat_template: "{{ [[1], [2]]|sum(start=[]) }}"
    messages: *hi
  - name: filter-map-attribute
    chat_template: "{{ messages|map(attribute='x', default='-')|list }} {{ messages|map(attribute='x')|list }}"
    messages: *hi-yo
  - name: filter-map-dotted
    chat_template: "{{ [deep]|map(attribute='z.k.0')|list }}"
    chat_template_kwargs: {deep: {z: {k: [1, {}]}, a: []}}
    messages: *hi
  - name: filter-selectattr
    chat_template: "{{ messages|selectattr('role', 'equalto', 'user')|list|length }} {{ messages|rejectattr('role', 'in', ['user'])|list|length }} {{ messages|selectattr('x', 'undefined')|list|length }}"
    messages: *hi-yo
  - name: filter-reject
    chat_template: "{{ [0, 1, none, '']|reject|list }} {{ [1, none]|reject('none')|list }}"
    messages: *hi
  - name: filter-indent-string
    chat_template: |-
      {{ 'a\nb'|indent('> ') }}
    messages: *hi
  - name: filter-indent-default
    chat_template: |-
      {{ 'a\r\nb'|indent }}
    messages: *hi
  - name: filter-center
    chat_template: "[{{ 'a'|center(5) }}]"
    messages: *hi
  - name: filter-truncate
    chat_template: "{{ 'one two three four five six'|truncate(12) }}"
    messages: *hi
  - name: filter-batch
    chat_template: "{{ l|batch(2)|list }} {{ l|slice(2)|list }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: filter-groupby
    chat_template: "{% for k, g in messages|groupby('role') %}{{ k }}{{ g|length }}{% endfor %}"
    messages: *hi-yo
  - name: filter-striptags
    chat_template: "{{ '<b>a</b>  c'|striptags }}"
    messages: *hi
  - name: filter-list-str
    chat_template: "{{ 'ab'|list }} {{ d|list }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: filter-xmlattr
    chat_template: "<tool{{ {'name': 'a<b', 'id': none, 'n': 1}|xmlattr }}>"
    messages: *hi
  - name: filter-xmlattr-bad-name
    chat_template: "{{ {'a b': 1}|xmlattr }}"
    messages: *hi
  - name: filter-filesizeformat
    chat_template: "{{ [1, 999, 1000, '1234567', 1e30]|map('filesizeformat')|join(', ') }} {{ 2048|filesizeformat(true) }}"
    messages: *hi
  - name: filter-striptags-entities
    chat_template: "{{ '<b>a</b>&nbsp;&#65;&#xe9;&apos; AT&T'|striptags }}"
    messages: *hi

  # Safe strings and escaping
  - name: markup-safe-alone
    chat_template: "{{ html|safe }}"
    chat_template_kwargs: {html: '<a href="x">&''/</a>'}
    messages: *hi
  - name: markup-safe-plus-str
    chat_template: "{{ s|safe + html }}"
    chat_template_kwargs: {s: Hello world, html: '<a href="x">&''/</a>'}
    messages: *hi
  - name: markup-tojson-safe-plus
    chat_template: |-
      {{ '"k": ' + d|tojson|safe }}
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: markup-safe-tilde
    chat_template: "{{ '<t>' ~ s|safe }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: markup-safe-trim-plus
    chat_template: "{{ '<' + s|safe|trim }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: markup-safe-in-join
    chat_template: "{{ [html|safe, '<']|join('&') }}"
    chat_template_kwargs: {html: '<a href="x">&''/</a>'}
    messages: *hi
  - name: markup-safe-method-replace
    chat_template: "{{ (s|safe).replace('H', '<') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: markup-safe-filter-replace
    chat_template: "{{ s|safe|replace('H', '<') }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: markup-safe-format
    chat_template: "{{ ('%s'|safe)|format('<') }}"
    messages: *hi
  - name: markup-safe-repr
    chat_template: "{{ [s|safe] }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: markup-safe-through-macro
    chat_template: "{% macro m() %}{{ s|safe }}{% endmacro %}{{ m() + '<' }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: markup-escape
    chat_template: "{{ html|e }}"
    chat_template_kwargs: {html: '<a href="x">&''/</a>'}
    messages: *hi
  - name: markup-forceescape
    chat_template: "{{ '<'|e|forceescape }}"
    messages: *hi
  - name: markup-autoescape
    chat_template: "{% autoescape true %}{{ html }}{% endautoescape %}"
    chat_template_kwargs: {html: '<a href="x">&''/</a>'}
    messages: *hi

  # Macros and call blocks
  - name: macro-defaults
    chat_template: "{% macro m(a, b=2) %}{{ a }}{{ b }}{% endmacro %}{{ m(1) }}{{ m(1, b=3) }}{{ m(b=4, a=5) }}"
    messages: *hi
  - name: macro-missing-argument
    chat_template: "{% macro m(a) %}[{{ a }}]{% endmacro %}{{ m() }}"
    messages: *hi
  - name: macro-none-beats-default
    chat_template: "{% macro m(a='D') %}{{ a }}{% endmacro %}{{ m(none) }}"
    messages: *hi
  - name: macro-default-uses-earlier
    chat_template: "{% macro m(a, b=a) %}{{ a }}{{ b }}{% endmacro %}{{ m(1) }}"
    messages: *hi
  - name: macro-unknown-keyword
    chat_template: "{% macro m(a) %}{% endmacro %}{{ m(z=2) }}"
    messages: *hi
  - name: macro-varargs
    chat_template: "{% macro m(a) %}{{ varargs }}{% endmacro %}{{ m(1, 2, 3) }}"
    messages: *hi
  - name: macro-splat
    chat_template: "{% macro m(a, b) %}{{ a }}{{ b }}{% endmacro %}{{ m(*[1, 2]) }}{{ m(**d) }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: macro-recursion
    chat_template: "{% macro m(i) %}{{ i }}{% if i %}{{ m(i - 1) }}{% endif %}{% endmacro %}{{ m(5) }}"
    messages: *hi
  - name: macro-mutual
    chat_template: "{% macro a(i) %}a{{ b(i) if i }}{% endmacro %}{% macro b(i) %}b{{ a(i - 1) }}{% endmacro %}{{ a(2) }}"
    messages: *hi
  - name: macro-before-definition
    chat_template: "{{ m() }}{% macro m() %}x{% endmacro %}"
    messages: *hi
  - name: macro-no-caller-locals
    chat_template: "{% macro m() %}[{{ x }}]{% endmacro %}{% for x in [1] %}{{ m() }}{% endfor %}"
    messages: *hi
  - name: macro-defined-in-loop
    chat_template: "{% for x in l %}{% macro m() %}{{ x }}{{ loop.index }}{% endmacro %}{{ m() }}{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: macro-conditional-set
    chat_template: "{% set x = 1 %}{% macro m(c) %}{% if c %}{% set x = 2 %}{% endif %}{{ x }}{% endmacro %}{{ m(true) }}{{ m(false) }}{{ x }}"
    messages: *hi
  - name: macro-set-from-outer
    chat_template: "{% set x = 1 %}{% macro m() %}{% set x = x + 1 %}{{ x }}{% endmacro %}{{ m() }}"
    messages: *hi
  - name: macro-outer-in-filter-block
    chat_template: "{% set x = 'Z' %}{% macro m() %}{% filter replace('a', x) %}a{% endfilter %}{% endmacro %}{{ m() }}"
    messages: *hi
  - name: macro-outer-as-loop-source
    chat_template: "{% set x = [1, 2] %}{% macro m() %}{% for x in x %}{{ x }}{% endfor %}{% endmacro %}{{ m() }}"
    messages: *hi
  - name: macro-result-is-string
    chat_template: "{% macro m() %} 1 {% endmacro %}{{ m()|trim + 'x' }}{{ m()|length }}"
    messages: *hi
  - name: macro-call-block
    chat_template: "{% macro m() %}<{{ caller(1) }}>{% endmacro %}{% call(x) m() %}{{ x }}{% endcall %}"
    messages: *hi
  - name: macro-self-by-name
    chat_template: "{% macro m(self) %}{{ self }}{% endmacro %}{{ m(self=2) }}"
    messages: *hi
  - name: macro-named-as-constant
    chat_template: "{% macro true() %}{% endmacro %}ok"
    messages: *hi

  # Global functions
  - name: globals-namespace-loop
    chat_template: "{% set ns = namespace(t=0) %}{% for x in l %}{% set ns.t = ns.t + x %}{% endfor %}{{ ns.t }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: globals-namespace-from-dict
    chat_template: "{{ namespace(d).a }}"
    chat_template_kwargs: {d: {b: 1, a: 2}}
    messages: *hi
  - name: globals-namespace-underscore-init
    chat_template: "{{ namespace(_a=1) is defined }}"
    messages: *hi
  - name: globals-namespace-underscore-set
    chat_template: "{% set ns = namespace() %}{% set ns._a = 1 %}ok"
    messages: *hi
  - name: globals-namespace-truthy
    chat_template: "{{ 'y' if namespace() else 'n' }}"
    messages: *hi
  - name: globals-namespace-get
    chat_template: "{{ namespace(a=1).get('a') }}"
    messages: *hi
  - name: globals-namespace-nested-set
    chat_template: "{% set ns = namespace(a=namespace()) %}{% set ns.a.b = 1 %}ok"
    messages: *hi
  - name: globals-namespace-tuple-set
    chat_template: "{% set ns = namespace() %}{% set ns.a, ns.b = 1, 2 %}{{ ns.a }}{{ ns.b }}"
    messages: *hi
  - name: globals-dict-pairs
    chat_template: "{{ dict([('a', 1)]) }}"
    messages: *hi
  - name: globals-dict-fromkeys
    chat_template: "{{ dict.fromkeys(['a', 'b']) }}"
    messages: *hi
  - name: globals-range-float
    chat_template: "{{ range(2.0)|list }}"
    messages: *hi
  - name: globals-range-limit
    chat_template: "{{ range(100000)|length }}"
    messages: *hi
  - name: globals-raise
    chat_template: "{{ raise_exception('no') }}"
    messages: *hi
  - name: globals-strftime-defined
    chat_template: "{{ strftime_now is defined }} {{ strftime_now('%%') }}"
    messages: *hi
  - name: globals-joiner
    chat_template: "{% set j = joiner('|') %}{{ j() }}a{{ j() }}b"
    messages: *hi
  - name: globals-special-tokens
    chat_template: "{{ bos_token }}{{ eos_token }}"
    messages: *hi
  - name: globals-strftime-flags
    chat_template: "{{ strftime_now('%#d %_B %-T %^Z 50% done') }}"
    messages: *hi

  # Loops
  - name: loop-variables
    chat_template: "{% for x in l %}{{ loop.index }}{{ loop.index0 }}{{ loop.revindex }}{{ loop.revindex0 }}{{ loop.first }}{{ loop.last }}{{ loop.length }};{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-neighbours
    chat_template: "{% for x in l %}{{ loop.previtem }}<{{ loop.nextitem }};{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-cycle-changed
    chat_template: "{% for x in [1, 1, 2] %}{{ loop.cycle('a', 'b') }}{{ loop.changed(x) }}{% endfor %}"
    messages: *hi
  - name: loop-filtered
    chat_template: "{% for x in l if x > 1 %}{{ loop.index }}{{ loop.last }}{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-filter-sees-outer-loop
    chat_template: "{% for y in [1, 2] %}{% for x in l if loop.first %}{{ x }}{% endfor %}{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-string
    chat_template: "{% for c in uni %}{{ c }}{{ loop.last }}{{ loop.length }}{% endfor %}"
    chat_template_kwargs: {uni: "é😀日本"}
    messages: *hi
  - name: loop-unpack-string
    chat_template: "{% for a, b in ['xy'] %}{{ b }}{% endfor %}"
    messages: *hi
  - name: loop-unpack-dict-keys
    chat_template: "{% for k, v in {'id': 5} %}{{ k }}={{ v }}{% endfor %}"
    messages: *hi
  - name: loop-break-continue
    chat_template: "{% for x in range(6) %}{% if x == 1 %}{% continue %}{% endif %}{% if x == 3 %}{% break %}{% endif %}{{ x }}{% endfor %}"
    messages: *hi
  - name: loop-else-after-break
    chat_template: "{% for x in l %}{% break %}{% else %}e{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-break-outside
    chat_template: "{% break %}"
    messages: *hi
  - name: loop-break-in-set-block
    chat_template: "{% for x in l %}{% set y %}a{% break %}{% endset %}{% endfor %}after"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-break-in-with
    chat_template: "{% for x in l %}{% with y = 1 %}{% break %}{% endwith %}{% endfor %}after"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: loop-break-in-else
    chat_template: "{% for x in [] %}{% else %}{% break %}{% endfor %}"
    messages: *hi
  - name: loop-recursive-filtered
    chat_template: "{% for x in [1, [0, 2]] if x recursive %}{{ loop(x) if x is iterable else x }}{% endfor %}"
    messages: *hi
  - name: loop-outer-alias
    chat_template: "{% for x in [1, 2] %}{% set o = loop %}{% for y in [1] %}{{ o.index }}{% endfor %}{% endfor %}"
    messages: *hi

  # Scopes
  - name: scope-set-in-loop
    chat_template: "{% set x = 0 %}{% for i in l %}{% set x = x + i %}{{ x }}{% endfor %}{{ x }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: scope-no-carry-over
    chat_template: "{% for i in l %}{% if loop.first %}{% set x = 1 %}{% endif %}[{{ x }}]{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: scope-target-after-loop
    chat_template: "{% for i in l %}{% endfor %}[{{ i }}]"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: scope-shadow-input
    chat_template: "{% set messages = messages[1:] %}{{ messages|length }}"
    messages: *hi-yo
  - name: scope-set-in-filter-block
    chat_template: "{% filter upper %}{% set x = 1 %}{% endfilter %}[{{ x }}]"
    messages: *hi
  - name: scope-set-in-for-else
    chat_template: "{% for i in [] %}{% else %}{% set x = 1 %}{% endfor %}[{{ x }}]"
    messages: *hi
  - name: scope-with
    chat_template: "{% with a = 1 %}{{ a }}{% endwith %}[{{ a }}]"
    messages: *hi
  - name: scope-with-siblings
    chat_template: "{% set a = 0 %}{% with a = 1, b = a %}{{ b }}{% endwith %}"
    messages: *hi
  - name: scope-input-hidden-in-macro
    chat_template: "{% macro m() %}[{{ s }}]{% endmacro %}{{ m() }}{% set s = 'x' %}{{ m() }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: scope-tuple-set
    chat_template: "{% set a, b = 1, 2 %}{{ b }}{{ a }}"
    messages: *hi

  # White-space control
  - name: whitespace-trim-blocks
    chat_template: "{% if true %}\na\n{% endif %}\nb"
    messages: *hi
  - name: whitespace-lstrip-blocks
    chat_template: "a\n  {% if true %}\n  b\n\t{% endif %}\nc"
    messages: *hi
  - name: whitespace-lstrip-mid-line
    chat_template: "a  {% if true %}b{% endif %}"
    messages: *hi
  - name: whitespace-lstrip-after-variable
    chat_template: "{{ 1 }}  {% if true %}b{% endif %}"
    messages: *hi
  - name: whitespace-lstrip-at-start
    chat_template: "  {% if true %}b{% endif %}"
    messages: *hi
  - name: whitespace-lstrip-nbsp
    chat_template: "a\n\u00A0{% if true %}b{% endif %}"
    messages: *hi
  - name: whitespace-trim-after-spaces
    chat_template: "{% if true %}  \na{% endif %}"
    messages: *hi
  - name: whitespace-minus
    chat_template: "a \n {{- 1 -}} \n b {%- if true -%} \n c {%- endif %}"
    messages: *hi
  - name: whitespace-minus-separator
    chat_template: "a\u001C{{- 1 -}}\u001Fb"
    messages: *hi
  - name: whitespace-plus
    chat_template: "a\n  {%+ if true +%}\nb{% endif %}"
    messages: *hi
  - name: whitespace-comment
    chat_template: "a\n  {# c #}\nb {#- c -#} c"
    messages: *hi
  - name: whitespace-trailing-newline
    chat_template: "a\n"
    messages: *hi
  - name: whitespace-crlf-text
    chat_template: "a\r\nb\r\n"
    messages: *hi
  - name: whitespace-crlf-block
    chat_template: "{% if true %}\r\na\r\n  {% endif %}\r\nb"
    messages: *hi
  - name: whitespace-crlf-in-literal
    chat_template: "{{ 'a\r\nb' }}"
    messages: *hi
  - name: whitespace-raw
    chat_template: "{% raw %}{{ a }}{% endraw %}"
    messages: *hi
  - name: whitespace-raw-minus
    chat_template: "a {%- raw -%} b {%- endraw -%} c"
    messages: *hi
  - name: whitespace-bom
    chat_template: "\uFEFF{% if true %}a{% endif %}"
    messages: *hi

  # Literals
  - name: literal-common-escapes
    chat_template: |-
      {{ 'a\n\t\r\\\'\"b' }}
    messages: *hi
  - name: literal-hex-octal
    chat_template: |-
      {{ '\x41\101\0\xe9'|list|length }}{{ '\xe9\u00e9' }}
    messages: *hi
  - name: literal-slash
    chat_template: |-
      {{ '<\/a>' }}
    messages: *hi
  - name: literal-unknown-escape
    chat_template: |-
      {{ '\d\s\.' }}
    messages: *hi
  - name: literal-named
    chat_template: |-
      {{ '\N{BULLET}' }}
    messages: *hi
  - name: literal-line-continuation
    chat_template: "{{ 'a\\\nb' }}"
    messages: *hi
  - name: literal-bad-hex
    chat_template: |-
      {{ '\xZ' }}
    messages: *hi
  - name: literal-adjacent
    chat_template: |-
      {{ 'a' "b" }}
    messages: *hi
  - name: literal-delimiters-inside
    chat_template: "{{ '}} {% x %} {#' }}"
    messages: *hi
  - name: literal-numbers
    chat_template: "{{ 1_000 }} {{ 0x1f }} {{ 0b11 }} {{ 0o7 }} {{ 1E3 }}"
    messages: *hi
  - name: literal-trailing-dot
    chat_template: "{{ 1. }}"
    messages: *hi
  - name: literal-nested-braces
    chat_template: "{{ {'a': {'b': 1}} }}"
    messages: *hi
  - name: literal-list-key
    chat_template: "{{ {[1]: 2} }}"
    messages: *hi
  - name: literal-null-name
    chat_template: "[{{ null }}]"
    messages: *hi

  # Syntax
  - name: syntax-unary-plus
    chat_template: "{{ +1 }}"
    messages: *hi
  - name: syntax-doubled-plus
    chat_template: "{{ 'a' + + 'b' if false else 'c' }}"
    messages: *hi
  - name: syntax-bare-tuple-loop
    chat_template: "{% for x in 1, 2 %}{{ x }}{% endfor %}"
    messages: *hi
  - name: syntax-colon-after-if
    chat_template: "{% if true: %}a{% else: %}b{% endif %}"
    messages: *hi
  - name: syntax-do-statement
    chat_template: "{% do range(1) %}"
    messages: *hi
  - name: syntax-test-then-if
    chat_template: "{{ s is string if true else 0 }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: syntax-test-then-minus
    chat_template: "{{ 1 is odd - 1 }}"
    messages: *hi
  - name: syntax-test-then-plus
    chat_template: "{{ 1 is odd + 1 }}"
    messages: *hi
  - name: syntax-ternary-in-if
    chat_template: "{% if 1 if true else 0 %}a{% endif %}"
    messages: *hi
  - name: syntax-ternary-keyword-argument
    chat_template: "{{ dict(a=1 if false else 2) }}"
    messages: *hi
  - name: syntax-filter-then-call
    chat_template: "{{ range|default(1)(2)|list }}"
    messages: *hi
  - name: syntax-trailing-commas
    chat_template: "{{ [1,] }}{{ dict(a=1,) }}"
    messages: *hi
  - name: syntax-duplicate-keyword
    chat_template: "{{ dict(a=1, a=2) }}"
    messages: *hi
  - name: syntax-set-loop-name
    chat_template: "{% set loop = 1 %}{{ loop }}"
    messages: *hi
  - name: syntax-unclosed
    chat_template: "{% if true %}a"
    messages: *hi
  - name: syntax-empty-variable
    chat_template: "{{ }}"
    messages: *hi
  - name: syntax-include
    chat_template: "{% include 'x' %}"
    messages: *hi
  - name: syntax-include-ignore-missing
    chat_template: "{% include 'x' ignore missing %}"
    messages: *hi
  - name: syntax-set-bracketed-targets
    chat_template: "{% set (a, b) = 1, 2 %}{% set (c) = 3 %}{{ a }}{{ b }}{{ c }}"
    messages: *hi
  - name: syntax-extends-in-block
    chat_template: "{% if false %}{% for a in [] %}{% extends 'x' %}{% endfor %}{% endif %}ok"
    messages: *hi
  - name: syntax-repeated-keyword-folded-away
    chat_template: "{{ false and dict(a=1, a=2) }}"
    messages: *hi
  - name: syntax-import-as-constant
    chat_template: "{% if false %}{% import 'a' as true %}{% endif %}ok"
    messages: *hi

  # Unknown filters, tests and methods
  - name: unknown-name-filter-reached
    chat_template: "{{ 1|nosuch }}"
    messages: *hi
  - name: unknown-name-filter-in-dead-if
    chat_template: "{% if false %}{{ 1|nosuch }}{% endif %}ok"
    messages: *hi
  - name: unknown-name-filter-in-unused-macro
    chat_template: "{% macro m() %}{{ 1|nosuch }}{% endmacro %}ok"
    messages: *hi
  - name: unknown-name-filter-in-loop-in-dead-if
    chat_template: "{% if false %}{% for x in [] %}{{ 1|nosuch }}{% endfor %}{% endif %}ok"
    messages: *hi
  - name: unknown-name-split-filter
    chat_template: "{{ 'a b'|split }}"
    messages: *hi
  - name: unknown-name-lines-filter
    chat_template: "{{ 'a'|lines }}"
    chat_template_kwargs: {lines: "a\rb\r\nc\u000Bd\u2028e\n"}
    messages: *hi
  - name: unknown-name-zip-filter
    chat_template: "{{ l|zip(l)|list }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: unknown-name-chain-filter
    chat_template: "{{ l|chain(l)|list }}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: unknown-name-int-test
    chat_template: "{{ 1 is int }}"
    messages: *hi
  - name: unknown-name-safe-test
    chat_template: "{{ s is safe }}"
    chat_template_kwargs: {s: Hello world}
    messages: *hi
  - name: unknown-name-lipsum-global
    chat_template: "{{ lipsum is defined }}"
    messages: *hi

  # Generation blocks
  - name: generation-plain
    chat_template: "a{% generation %}b{% endgeneration %}c"
    messages: *hi
  - name: generation-whitespace
    chat_template: "a\n  {% generation %}\nb\n  {%- endgeneration -%} \nc"
    messages: *hi
  - name: generation-set-stays-inside
    chat_template: "{% set x = 1 %}{% generation %}{% set x = 2 %}{{ x }}{% endgeneration %}{{ x }}"
    messages: *hi
  - name: generation-namespace-write
    chat_template: "{% set ns = namespace(a=1) %}{% generation %}{% set ns.a = 2 %}{% endgeneration %}{{ ns.a }}"
    messages: *hi
  - name: generation-slice-of-outer
    chat_template: "{% for m in messages %}{% generation %}{{ m.content[:1] }}{% endgeneration %}{% endfor %}"
    messages: *hi-yo
  - name: generation-break-inside
    chat_template: "{% for x in l %}{% generation %}{% break %}{% endgeneration %}{% endfor %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generation-own-loop-break
    chat_template: "{% generation %}{% for x in l %}{{ x }}{% break %}{% endfor %}{% endgeneration %}"
    chat_template_kwargs: {l: [3, 1, 2]}
    messages: *hi
  - name: generation-in-macro
    chat_template: "{% macro m() %}a{% generation %}b{% endgeneration %}{% endmacro %}{{ m() }}"
    messages: *hi
  - name: generation-in-string-and-raw
    chat_template: "{{ '{% generation %}' }}{% raw %}{% generation %}{% endraw %}"
    messages: *hi
  - name: generation-across-if
    chat_template: "{% if true %}{% generation %}{% endif %}a{% endgeneration %}"
    messages: *hi
  - name: generation-recursion-inside
    chat_template: "{% for x in [1, [2]] recursive %}{% generation %}{{ loop(x) if x is iterable else x }}{% endgeneration %}{% endfor %}"
    messages: *hi
