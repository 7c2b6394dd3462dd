"""Random Jinja templates, for fuzz_lowering.py.

In a rule, `$name` stands for a draw from that name's rules. Most draws have the type that their place
needs, so that most templates run to the end, and a few have any type, so that the errors are tried too.
"""

import random
import re
from typing import Any


def rules(text: str) -> list[str]:
    """Cuts at line breaks and at a middle dot between spaces."""
    return [rule for line in text.strip().splitlines() for rule in line.strip().split(" · ")]


VARIABLES: dict[str, Any] = {
    "s": "Hello, World",
    "html": '<a href="x">Tom & Jerry\'s</a> &amp; &#65;<!-- c -->',
    "spaces": "\x1c \u00a0a\u200b b\t\x85\u2028\r\n c \x1f\n",
    "world": "Straße ǆ İ ΟΔΟΣ 日本 ٣² 🙂e\u0301\x7f",
    "prose": "A well-known self-made man -- so they say -- can't re-use it.\n\n  Twice\tover (or [more]).",
    "n": None,
    "zero": 0,
    "three": 3,
    "minus": -2,
    "wide": 2**63,
    "huge": 10**40,
    "debt": -(10**40),
    "half": 2.5,
    "tiny": 1e-7,
    "yes": True,
    "numbers": [3, 1, 2, 1],
    "words": ["b", "A", "a", "", "B c"],
    "mixed": [1, "a", None, True, 1.5, [2], {"k": "v"}],
    "rows": [{"k": "b", "v": 2}, {"k": "A", "v": 1, "x": None}, {"k": "a", "v": 2, "x": [1]}],
    "d": {"b": 1, "A": 3, "a": 2},
    "schema": {"type": "array", "items": {"type": "string", "enum": ["é", "<"]}, "keys": [], "update": {}},
}

LEAVES = {
    "str": rules(r"""
        s · html · spaces · world · prose · messages[0].content · messages[-1]['role'] · '' · ' ' · 'a' · 'l'
        "it's" · 'say "x"' · ',' · '\n' · 'a,b,,c' · ' 12 ' · '-1.5e3' · '0x1f' · '1_0' · 'nan' · '<' · 'A b'
        '\t\\\d' · '\x41\u00e9\101' · 'a\r\nb\n' · 'k' · 'ß' · 'a' "b" · '</think>' · '%s' · '{}' · 'ab'
    """),
    "int": rules("0 · 1 · 2 · 3 · 5 · 12 · -1 · -2 · zero · three · minus · true"),
    "number": rules("""
        $int · $int · half · tiny · 0.0 · -0.0 · 1.0 · 0.5 · -1.5 · 2.675 · 1e16 · 123456789.125 · 1e300
        1234567 · 0xff · 1_000 · wide · (wide + 1) · 12345678901234567891 · huge · debt · 1e40
        170141183460469231731687303715884105728
    """),
    "bool": rules("true · false · True · yes · add_generation_prompt"),
    "list": rules("numbers · words · mixed · rows · messages · [] · () · [1, 2] · ('a', 'b') · range(3)"),
    "rows": rules("rows · rows · messages · tools"),
    "dict": rules("d · schema · messages[0] · rows[1] · tools[0] · {} · {'k': 'v'} · {1: 2, none: 1.0}"),
    "any": rules("$str · $str · $number · $bool · $list · $dict · none · n · nope · d.nope · $name · $name"),
}

EXPRESSIONS = {
    "str": rules("""
        $str + $str · $str + $str + $str · $any ~ $any · $any ~ $str ~ $any · $str * $int · $str[$int]
        $str[$slice] · $str if $any else $str · $str or $str · $any|string · $any|safe · $any|e
        $any|forceescape · $any|trim · $str|trim($str) · $any|upper · $any|lower · $any|title
        $any|capitalize · $str|center($int) · $str|indent · $str|indent($int, $bool, $bool)
        $str|indent($str, first=$bool) · $str|truncate(12) · $str|truncate($int, $bool, $str, $int)
        $str|wordwrap($int) · $str|wordwrap(9, $bool, $str, $bool) · $str|replace($str, $any)
        $str|replace($str, $str, $int) · $str|reverse · $str|striptags · $any|urlencode · $any|pprint
        $dict|xmlattr · $number|filesizeformat($bool) · $any|default($str) · $any|d($str, $bool)
        $list|join · $list|join($str) · $rows|join($str, attribute=$path) · $any|tojson
        $any|tojson($json) · $any|tojson($json, $json) · $str.$recase() · $str.$strip() · $str.$strip($str)
        $str.replace($str, $str) · $str.replace($str, $str, $int) · $str.join($list|map('string'))
        $str.removeprefix($str) · $str.removesuffix($str) · $str.$pad($int) · $str.$pad(15, '*')
        $str.zfill($int) · $str.expandtabs($int) · $str.split($str)[$int] · $printf · $format
        $str.translate({97: $any, 108: none}) · $str.translate(''.maketrans('la', 'ßé', $str))
        strftime_now('%$flag$time %$time') · ($str * 9)|pprint · [$any, {'k': ($str * 5,)}, $list]|pprint
    """),
    "int": rules("""
        $int + $int · $int - $int · $int * $int · $int // $int · $int % $int · -$int · $list|length
        $str|length · $dict|count · $str|wordcount · $any|int · $str|int($int, $base) · $int|abs
        $str.$find($str) · $str.$find($str, $int, $int) · $list.count($any) · $list.index($any)
        $str.encode('utf-8')|length · $str.encode()|count
    """),
    "number": rules("""
        $number $arithmetic $number · $number $arithmetic $number · $number ** three · 2 ** minus · +$number
        -$number · $number|abs · $number|round · $number|round($int) · $number|round($int, 'floor')
        $number|round(method='ceil') · $any|float · $number|int · [$number, $number]|sum · $int
        rows|sum('v', $number)
    """),
    "bool": rules("""
        $any $equality $any · $number $order $number · $str $order $str · $list $order $list · not $any
        $int $order $int $order $int · $any in $list · $str in $str · $any not in $dict · $any is $test
        $any is not $test · $any is $binary_test($any) · $number is $binary_test $int · $bool and $bool
        $bool or $bool · $str.$predicate() · $str.startswith($str) · $str.endswith(($str, $str))
        $str.endswith($str, $int, $int)
    """),
    "list": rules("""
        [$any, $any] · [$str, $str, $str] · [$number, $number,] · ($any,) · ($any, $any) · $list + $list
        $list * $int · $list[$slice] · $iterable|list · $iterable|list · $iterable|list · $list|sort
        $iterable|sort($bool, $bool) · $rows|sort(attribute=$path) · $rows|sort(attribute='v,k')
        $rows|groupby($path) · $rows|groupby($path, default=$str, case_sensitive=$bool) · $dict|dictsort
        $dict|dictsort($bool, 'value', $bool) · $str.$split() · $str.$split($str) · $str.$split($str, $int)
        $str.$split(maxsplit=$int) · $str.splitlines($bool) · $str.partition($str) · $str.rpartition($str)
        range($int) · range($int, $int, $int) · $list.copy() · $rows
    """),
    "rows": rules("""
        $rows[$slice] · $rows + $rows · $rows|selectattr($path)|list · $rows|unique(attribute=$path)|list
        $rows|rejectattr($path, '$test')|list · $rows|selectattr($path, '$binary_test', $any)|list
    """),
    "iterable": rules("""
        $list · $list · $str · $dict · $dict.items() · $dict.keys() · $dict.values() · $dict|items
        $iterable|reverse · $iterable|select · $iterable|reject('$test') · $iterable|unique
        $iterable|select('$binary_test', $any) · $iterable|map('$filter') · $rows|map(attribute=$path)
        $rows|map(attribute=$path, default=$any) · $iterable|map('replace', $str, $str)
        $iterable|batch($int) · $iterable|batch($int, $any) · $iterable|slice($int, $any)
    """),
    "dict": rules("""
        {$str: $any} · {$str: $any, $any: $any} · dict(a=$any, b=$any) · dict($dict, k=$any) · $dict.copy()
        dict($dict|dictsort) · dict(**$dict) · dict.fromkeys($list, $any) · $rows|first
    """),
    "any": rules("""
        $str · $str · $str · $number · $int · $bool · $bool · $list · $list · $dict · $list[$int] · $any[$any]
        $dict.$key · $dict['$key'] · $any.$key · $dict.get('$key') · $dict.get($any, $any) · $any|attr('$key')
        $iterable|first · $iterable|last · $iterable|min · $iterable|max($bool) · $rows|max(attribute=$path)
        $any and $any · $any or $any · $any if $any · $any if $any else $any · $any|default($any)
        $any $arithmetic $any · namespace(a=$any).a · cycler($any, $any).next() · $any|$filter
    """),
}

WORDS = {
    "arithmetic": "+ - * / // %",
    "equality": "== !=",
    "order": "< <= > >= ==",
    "name": "a a b b c s messages",
    "key": "a b k v x type items keys values update get role content title count index real _a",
    "path": "'k' 'k' 'v' 'x' 'role' 'x.0' 'function.name' 'items' 0",
    "base": "0 2 8 10 16 36 1",
    "recase": "lower upper title capitalize swapcase casefold",
    "strip": "strip lstrip rstrip",
    "split": "split rsplit",
    "pad": "ljust rjust center",
    "find": "find rfind index rindex count",
    "predicate": """isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable
        isspace istitle isupper""",
    "method": """$recase $strip $split $pad $find $predicate splitlines partition rpartition startswith
        endswith removeprefix removesuffix replace join format format_map zfill expandtabs encode translate
        maketrans get items keys values copy fromkeys append pop update sort bit_length is_integer""",
    "filter": """abs attr batch capitalize center count d default dictsort e escape filesizeformat first
        float forceescape format groupby indent int items join last length list lower map max min pprint
        reject rejectattr replace reverse round safe select selectattr slice sort string striptags sum title
        tojson trim truncate unique upper urlencode urlize wordcount wordwrap xmlattr split fromjson""",
    "test": """boolean callable defined escaped even false filter float integer iterable lower mapping none
        number odd sequence string test true undefined upper""",
    "binary_test": "divisibleby eq equalto ge greaterthan gt in le lessthan lt ne sameas",
    "keyword": """attribute default reverse case_sensitive width first blank length end start base sep
        maxsplit indent boolean d chars count precision method by fill_with keepends value context""",
    "time": " ".join("aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZf%.:é"),
    "loop": """index index0 revindex revindex0 first last length previtem nextitem depth depth0
        cycle(1,2) changed(a)""",
    "word": r"""a s numbers d 1 0 1.5 'x' "y" none true not and or in is if else for recursive loop defined
        odd upper length ( ) ( ) [ ] [ ] { } , , : . . | | + - * ** / // % ~ =
        == < != 1e3 0x 1_ 01 é ; \ #""",
    "tag": "if for set with macro call filter print elif else endif endfor raw generation block include",
    "end": "endif endfor endset endwith endmacro endcall endfilter endraw endgeneration endblock",
}

FRAGMENTS = {
    "slice": ["$int:", ":$int", "$int:$int", "::$int", "$int:$int:$int", ":", "none:$int"],
    "json": rules("""
        indent=$int · indent=$str · ensure_ascii=$bool · sort_keys=$bool · separators=($str, $str)
    """),
    "flag": ["", "", "", "-", "_", "0", "^", "#"],
    "printf": rules("""
        '%$percent' % $any · '%$percent' % $number · '<%$percent|%$percent>' % ($number, $any)
        '%(value)s%(d)s'|format(d=$any, $keyword=$any)
        '%(a)$percent%%' % $dict · '%$percent'|format($number) · ('%$percent'|safe) % $any
    """),
    "percent": ["$percent_flag$percent_flag$width${precision}" + kind for kind in "sssrdddifeEgGxXoca"],
    "percent_flag": ["", "", "", "-", "+", " ", "#", "0"],
    "width": ["", "", "1", "7", "12"],
    "precision": ["", "", "", ".0", ".2", ".10"],
    "format": rules("""
        '{:$spec}'.format($number) · '{:$spec}'.format($int) · '{:$align$width$precision}'.format($str)
        '{0}{1!r}{0!a:$width}'.format($any, $any) · '{k}{{{v:{w}}}}'.format(k=$any, v=$number, w=$int)
        '{0[$key]}{0.$key}'.format($dict) · '{a}'.format_map($dict) · ('{}<'|safe).format($any)
    """),
    "spec": ["$align$sign$zero$width$grouping${precision}" + kind for kind in ["", "", *"dfegxXbo%nEG"]],
    "align": ["", "", "", "<", ">", "^", "=", "*^", "0>", "é<"],
    "sign": ["", "", "", "+", " ", "-", "#", "+#", "z"],
    "zero": ["", "", "0"],
    "grouping": ["", "", "", ",", "_"],
    "arguments": ["", "$any", "$any", "$any, $any", "$any, $any, $any", "$keyword=$any", "*$list", "**$dict"]
    + ["$any, $keyword=$any", "$int", "$str", "$str, $int", "$int, $str"],
    "call": rules("""
        $any|$filter($arguments) · $list|$filter($arguments)|list · $str|$filter($arguments)
        $str.$method($arguments) · $any.$method($arguments) · ($str|safe).$method($arguments)
        ($str|safe)|$filter($arguments) · $any is $test($arguments) · $any is $binary_test($arguments)
    """),
    # Statements. Their values are simple, so that what differs is the scope or the flow.
    "value": rules("""
        $name · $name · $name · 1 · 2 · 'x' · $name ~ $name · [$name] · ns.a · ns.a ~ $name · three
        $name|default('u') · $name is defined · ($name|string)[1:] · loop is defined and loop.$loop
    """),
    "condition": rules("$name · not $name · $name is defined · true · false · yes · a == 1 · ns.a · $value"),
    "items": rules("""
        numbers · [1, 2] · [] · 'xy' · d · numbers|select('odd') · [$value, $value] · range(3) · 1, 2
    """),
    "parameters": rules("a · a, b · a=1 · a, b=a · b=c, c=2 · a, b=$value") + ["", ""],
    "passed": rules("$value · $value, $value · a=$value · $value, b=$value · *[1] · **{'a': 3}") + [""] * 4,
    "macro": ["m", "m", "f"],
    "simple": rules("""
        {{ $value }} · {{ $value }} · [{{ $name }}] · x · {% set $name = $value %} · {% set $name = $value %}
        {% set (b, c) = 'xy' %} · {% set a, b = $value, $value %} · {% set ns.a = $value %}
        {{ $macro($passed) }} · {% print $value, $value %} · {% set ns.a, a = $value, $value %}
        {% set $name = $macro($passed) %} · {{ caller($passed) if caller }} · {{ varargs }}{{ kwargs }}
        {% if $condition and zero %}{{ raise_exception($value) }}{% endif %}
    """),
    "body": ["$statement", "$statement$statement", "$statement$statement$statement"],
    "pass": rules("""
        $body · $body{{ loop.$loop }} · {{ loop.$loop }}$body · $body{% if $condition %}$leave{% endif %}$body
    """),
    "leave": rules("""
        {% break %} · {% continue %} · {% set $name %}x$leave{% endset %} · {% with %}$leave{% endwith %}
        {% filter upper %}x$leave{% endfilter %} · {% for b in [] %}{% else %}$leave{% endfor %}
    """),
    "block": rules("""
        {% if $condition %}$body{% endif %} · {% if $condition %}$body{% else %}$body{% endif %}
        {% if $condition %}$body{% elif $condition %}$body{% else %}$body{% endif %}
        {% for $name in $items %}$pass{% endfor %} · {% for a in $items if $condition %}$pass{% endfor %}
        {% for a in $items %}$pass{% else %}$body{% endfor %} · {% for a, b in d|items %}$pass{% endfor %}
        {% for a in [1, [2, []]] recursive %}$pass{{ loop(a) if a is iterable }}{% else %}$body{% endfor %}
        {% set $name %}$body{% endset %} · {% set $name | upper %}$body{% endset %}
        {% set ns.a %}$body{% endset %} · {% filter replace('x', $value) %}$body{% endfilter %}
        {% with $name = $value, c = $value %}$body{% endwith %} · {% with %}$body{% endwith %}
        {% macro $macro($parameters) %}$body{% endmacro %} · {% macro g() %}$body{% endmacro %}$body{{ g() }}
        {% call($parameters) $macro($passed) %}$body{% endcall %} · {% generation %}$body{% endgeneration %}
    """),
    "prelude": [
        "{% set ns = namespace(a=0) %}"
        "{% macro m(a=5, b=6) %}<{{ a }}{{ c }}{{ caller() if caller }}>{% endmacro %}"
        "{% macro f() %}({{ a }}{{ varargs }}{{ kwargs|length }}){% endmacro %}"
    ],
    # White space, and tags made of any words.
    "blank": ["", "", " ", "  ", "\n", "\n", "\t", "\r\n", "\r", "\n  ", "\u00a0", "\x1c", "\x0c", "\u2028"],
    "gap": ["$blank", "$blank$blank", "$blank${blank}x$blank$blank", "$blank{$blank}$blank"],
    "trim": ["", "", "", "-", "+"],
    "spaced": [
        "$gap{{$trim 1 }}$gap",
        "$gap{{ 'a${blank}b' -}}$gap",
        "$gap{#$trim$gap$trim#}$gap",
        "$gap{%$trim${blank}set a = 1$blank$trim%}$gap",
        "$gap{%$trim if yes $trim%}$spaced{%$trim endif $trim%}$gap",
        "$gap{%$trim for a in 'xy' $trim%}$spaced{%$trim endfor $trim%}$gap",
        "$gap{%$trim raw $trim%}$gap{{ a }}$gap{%$trim endraw $trim%}$gap",
        "$gap{%$trim generation $trim%}$spaced{%$trim endgeneration $trim%}$gap",
    ],
    "words": ["$word", "$word $word", "$word$word$word", "$word $words", "$any $word $any", "$word $any"],
    "sound": ["{{ $any }}", "$prelude$block", "$prelude$simple{{ a }}"],
    "soup": ["{{ $words }}", "{{ $any $words }}", "{% $tag $words %}x{% $end %}", "{% set $words %}{{ a }}"],
}

# Each kind of template, with its weight.
KINDS = {
    "expression": (6, "{{ $any }}"),
    "call": (4, "{{ $call }}"),
    "format": (1, "{{ $format }}"),
    "printf": (1, "{{ $printf }}"),
    "scope": (4, "$prelude$body$body{{ a }}{{ b }}{{ ns.a }}"),
    "white space": (1, "$spaced$spaced"),
    "syntax": (1, "$soup"),
    "slip": (4, "$sound"),
}

TOKEN = re.compile(
    r"""\{[{%#][-+]?|[-+]?[}%#]\}|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\w+|\s+|[=!<>]=|.""", re.S
)
HOLE = re.compile(r"\$\{(\w+)\}|\$([a-z_]+)")


class Grammar:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def template(self, kind: str) -> str:
        if kind == "slip":
            return self.slip(self.fill(KINDS[kind][1], self.rng.randint(0, 1)))
        return self.fill(KINDS[kind][1], self.rng.randint(1, 3))

    def slip(self, source: str) -> str:
        """Drops, adds, replaces or brackets a word, so that the template is on the edge of the grammar."""
        prelude = "".join(prelude for prelude in FRAGMENTS["prelude"] if source.startswith(prelude))
        tokens = TOKEN.findall(source.removeprefix(prelude))
        places = [at for at, token in enumerate(tokens) if token.strip() not in ("", "{{", "}}", "{%", "%}")]
        at, word = self.rng.choice(places), self.draw("word", 0)
        token = tokens[at]
        tokens[at] = self.rng.choice(["", word, f"{token} {word} ", f"({token})", f"{token},", f"{token}:"])
        return prelude + "".join(tokens)

    def fill(self, rule: str, depth: int) -> str:
        return HOLE.sub(lambda hole: self.draw(hole[1] or hole[2], depth), rule)

    def draw(self, name: str, depth: int) -> str:
        choose = self.rng.choice
        if name in EXPRESSIONS:
            return self.expression("any" if self.rng.random() < 0.04 else name, depth)
        if name == "statement":
            is_block = depth > 0 and self.rng.random() < 0.5
            return self.draw("block" if is_block else "simple", depth - 1)
        return self.fill(choose(WORDS[name].split() if name in WORDS else FRAGMENTS[name]), depth)

    def expression(self, name: str, depth: int) -> str:
        if depth <= 0 or self.rng.random() < 0.15:
            return self.fill(self.rng.choice(LEAVES.get(name, LEAVES["list"])), 0)
        rule = self.rng.choice(EXPRESSIONS[name])
        if HOLE.fullmatch(rule):
            return self.fill(rule, depth)
        # Leaving the brackets out tries the order of operations.
        source = self.fill(rule, depth - 1)
        return f"({source})" if self.rng.random() < 0.85 else source
