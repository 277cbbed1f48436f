"""The trees that tree-sitter-cuda gives for operators, against C++'s table of precedence."""

import random

from simtdbg.frontends.cuda.syntax.grammar import ASSIGNMENTS, CAST, OPERAND, group_operators

LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}
PREFIXES = ["+", "-", "!", "~", "*", "&", "++", "--", CAST]


class Reference:
    """Recursive descent, as the standard writes the grammar."""

    def __init__(self, words):
        self.words, self.at = [*words, ""], 0

    def take(self):
        self.at += 1
        return self.at - 1

    def unary(self):
        at = self.take()
        return at if self.words[at] == OPERAND else (at, self.unary())

    def binary(self, least=0):
        left = self.unary()
        while (level := PRECEDENCE.get(self.words[self.at], -1)) >= least:
            left = (self.take(), left, self.binary(level + 1))
        return left

    def assignment(self):
        left = self.binary()
        if self.words[self.at] == "?":
            at, middle, _ = self.take(), self.comma(), self.take()
            return at, left, middle, self.assignment()
        return (self.take(), left, self.assignment()) if self.words[self.at] in ASSIGNMENTS else left

    def comma(self):
        left = self.assignment()
        while self.words[self.at] == ",":
            left = (self.take(), left, self.assignment())
        return left


def random_words(chance, length):
    words = []
    for _ in range(length):
        words += [*chance.choices(PREFIXES, k=chance.choice([0, 0, 1, 2])), OPERAND]
        words.append(chance.choice([*PRECEDENCE, "=", "+=", ">>=", ",", "?", "?"]))
        if words[-1] == "?":
            words += [*random_words(chance, chance.randint(0, length // 2)), ":"]
    return [*words, *chance.choices(PREFIXES, k=chance.randint(0, 1)), OPERAND]


def test_operators_group_as_in_the_standard():
    chance = random.Random(1)
    for _ in range(4000):
        words = random_words(chance, chance.randint(1, 7))
        assert group_operators(tuple(words)) == Reference(words).comma(), " ".join(words)
