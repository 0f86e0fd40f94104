"""Random Java regular expressions, a few of them invalid, and texts to try them on."""

# fmt: off
TEXTS = [
    "", "a", "b", "A", "ab", "aB", "ba", "aa", "aab", "abab", "abc", "a b", " a", "a-b", "a.b", "a_1", "1", "12", "1a",
    "\n", "\r", "\r\n", "a\n", "a\r", "a\r\n", "a\n\n", "\na", "a\nb", "a\r\nb", "a\x85", "a\u2028b", "\t",
    "\u00a0", "é", "É", "e\u0301", "ß", "\u212a", "k", "张三", "１", "😀", "a😀", "😀b",
    "-", "]", "[a]", "^", "&", "\\", "$", "{1}",
]
_CHARACTERS = [
    *"aaaabbbcAB11 _ké张😀&,}", r"\.", r"\-", r"\\", r"\[", r"\]", r"\^", r"\$", r"\n", r"\n", r"\r", r"\t", r"\x41",
    r"\u00e9", r"\x{1F600}", r"\ud83d\ude00", r"\0141", r"\x85", r"\Qa.\E", r"\Q]\E", r"\Q\E", "-",
]
_CLASSES = [
    *(f"\\{letter}" for letter in "ddDwwWssShHvV"), r"\pL", r"\p{L}", r"\P{L}", r"\p{Lu}", r"\p{Nd}", r"\p{Alpha}",
    r"\p{Punct}", r"\P{Lower}", r"\p{IsHan}", r"\p{ASCII}", r"\p{Mn}",
]
_RANGES = ["a-c", "a-z", "A-Z", "0-9", " -/", "Z-a", r"\x00-\x7f", r"\u4e00-\u9fa5", r"\n-\r", "é-😀", "]", "^", "."]
_ANCHORS = ["^", "^", "$", "$", "$", r"\A", r"\z", r"\Z", r"\b", r"\B"]
_OPENINGS = ["", "", "", "?:", "?:", "?=", "?!", "?<=", "?<!", "?>", "?i:", "?s:", "?m:", "?-i:", "?<x>"]
_COUNTS = ["*", "*", "+", "+", "?", "?", "{0}", "{1}", "{2}", "{0,1}", "{1,2}", "{2,}", "{0,3}"]
_ODDITIES = [
    "(?i)", "(?i)", "(?s)", "(?m)", "(?m)", "(?-i)", r"\1", r"\1", r"\2", r"\k<x>", "(?x)", r"\R", "]", "{", "(", ")",
    "[", "*", r"\y", "{2,1}", "[b-a]", "(?)", r"\11",
]
# fmt: on


def regexes(random, count):
    found = {}
    while len(found) < count:
        found[random.choice(["", "", "", "^"]) + _branches(random, 2) + random.choice(["", "", "", "$"])] = None
    return list(found)


def _branches(random, depth):
    def sequence():
        return "".join(_repeated(random, depth) for _ in range(random.choice([0, 1, 1, 1, 1, 2, 2, 2, 3, 3])))

    return "|".join(sequence() for _ in range(random.choice([1, 1, 1, 2])))


def _repeated(random, depth):
    count = random.choice(_COUNTS) + random.choice(["", "", "", "", "?", "+"])
    return _item(random, depth) + (count if random.random() < 0.35 else "")


def _item(random, depth):
    match random.choice(["character"] * 6 + ["class", "set", "group", "group"] * 2 + ["anchor", "dot", "oddity"]):
        case "class":
            return random.choice(_CLASSES)
        case "set":
            return _set(random, depth)
        case "group" if depth:
            return f"({random.choice(_OPENINGS)}{_branches(random, depth - 1)})"
        case "anchor":
            return random.choice(_ANCHORS)
        case "dot":
            return "."
        case "oddity":
            return random.choice(_ODDITIES)
    return random.choice(_CHARACTERS)


def _set(random, depth):
    def member():
        if depth and random.random() < 0.2:
            return random.choice(["", "&&"]) + _set(random, depth - 1)
        return random.choice(random.choice([_CHARACTERS, _CHARACTERS, _CLASSES, _RANGES, _RANGES, ["&&a-z", "-"]]))

    return f"[{random.choice(['', '', '^'])}{''.join(member() for _ in range(random.randint(1, 3)))}]"
