"""The peer for tasks: the same DEAP search, over a task's grammar.

It is let off lightly: it marks a text by the places that differ, where we work out edit distances.
"""

import ast
import math
import re
import time

from benchmarks._deap_sort import DeapSearch, Individual
from synth.grammar import Language
from synth.spec.examples import Example

_LOOP = re.compile(r"^( *)(?:for|while) .*:$", re.MULTILINE)
_MULTIPLIES = re.compile(r"\.replace|\.join")


class DeapTaskSearch(DeapSearch):
    def __init__(self, language: Language, examples: list[Example], budgets: list[int]) -> None:
        super().__init__(language, [], [])
        self.cases = list(zip(examples, budgets, strict=True))
        frame = language.frame
        starts = "; ".join(f"{name} = {start}" for name, start in frame.variables.items())
        self.opening = f"def solve({', '.join(frame.parameters)}, fuel):\n {starts}"
        # Without these checks, a program that squares a number or a text would fill the memory.
        numbers = " + ".join(f"abs({name})" for name in "rtxf" if name in frame.types)
        texts = " + ".join(f"len({name})" for name, own in frame.types.items() if own == "str")
        toll = f"fuel < 0 or {numbers} > 1e6" + f" or {texts} > 200" * bool(texts)
        self.parts = {}
        for action, fragment in language.fragments.items():
            code = ast.unparse(ast.Module(fragment.statements, []))
            for at, hole in enumerate(fragment.holes):
                code = re.sub(rf"\b{hole}\b", f"{{{at}}}", code)
            code = _LOOP.sub(rf"\g<0>\n\1    fuel -= 2\n\1    if {toll}: raise ValueError", code)
            if texts and _MULTIPLIES.search(code):
                code += f"\nif {toll}: raise ValueError"
            head, opens, tail = code.partition("...")
            self.parts[action] = head + "pass" * bool(opens), bool(opens), tail

    def evaluate(self, individual: Individual) -> tuple[float]:
        self.seen.append(list(individual))
        began = time.process_time()
        namespace: dict = {"math": math}
        exec(self.source(individual), namespace)
        error = 0.0
        for example, budget in self.cases:
            try:
                got, wanted = namespace["solve"](*example.arguments, budget), example.output
                if isinstance(wanted, str):
                    error += abs(len(got) - len(wanted)) + sum(map(str.__ne__, got, wanted))
                else:
                    error += min(100, abs(got - wanted))
            except (ArithmeticError, IndexError, TypeError, ValueError):
                error += 100
        self.scoring_seconds += time.process_time() - began
        return (error,)

    def source(self, individual: Individual) -> str:
        lines, margin, blocks = [self.opening], "\n ", []
        for action, *chosen in [*individual, *[(0,)] * len(individual)]:
            if action == 0:
                if blocks:
                    margin, tail = blocks.pop()
                    lines.append(tail.replace("\n", margin))
                continue
            head, opens, tail = self.parts[action]
            filling = [own[at] for own, at in zip(self.lines[action][1], chosen, strict=False)]
            lines.append(margin + head.format(*filling).replace("\n", margin))
            if opens:
                blocks.append((margin, tail.format(*filling)))
                margin += head.rpartition("\n")[2].removesuffix("pass")
        return f"{''.join(lines)}\n return {self.language.frame.result}"
