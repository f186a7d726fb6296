"""The peer: a DEAP genetic algorithm over the standard grammar, whose candidates run by `exec`.

It is written to be quick. Source is pasted together from strings, and each loop turn pays for its
whole body at once, so an endless loop is cut off no later than it is on our machine.
"""

import ast
import random
import time

from deap import algorithms, base, tools

from synth.grammar import Language


class Fitness(base.Fitness):
    weights = (-1.0,)


class Individual(list):
    def __init__(self, rows):
        super().__init__(rows)
        self.fitness = Fitness()


class DeapSearch:
    def __init__(self, language: Language, lists: list[list[int]], budgets: list[int]) -> None:
        self.language = language
        self.cases = [
            (values, sorted(values), budget) for values, budget in zip(lists, budgets, strict=True)
        ]
        self.lines = {}
        for action, fragment in language.fragments.items():
            code = fragment.action.code
            for at, hole in enumerate(fragment.holes):
                code = code.replace(hole, f"{{{at}}}")
            choices = [[f"({ast.unparse(one)})" for one in own] for own in fragment.holes.values()]
            self.lines[action] = code.strip().splitlines(), choices
        self.seen: list[list[tuple[int, ...]]] = []
        self.scoring_seconds = 0.0

    def run(self, generations: int, seed: int) -> float:
        """Returns the CPU seconds of the whole search."""
        random.seed(seed)
        toolbox = base.Toolbox()
        toolbox.register("clone", Individual)
        toolbox.register("evaluate", self.evaluate)
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", self.mutate)
        toolbox.register("select", tools.selTournament, tournsize=3)
        began = time.process_time()
        rows = range(self.language.space.rows)
        population = [Individual(self.row() for _ in rows) for _ in range(500)]
        algorithms.eaSimple(population, toolbox, 0.5, 0.8, generations, verbose=False)
        return time.process_time() - began

    def row(self) -> tuple[int, ...]:
        action = random.randrange(self.language.space.actions)
        return action, *map(random.randrange, self.language.space.choices[action].tolist())

    def mutate(self, individual: Individual) -> tuple[Individual]:
        individual[random.randrange(len(individual))] = self.row()
        return (individual,)

    def evaluate(self, individual: Individual) -> tuple[float]:
        self.seen.append(list(individual))
        began = time.process_time()
        namespace: dict = {}
        exec(self.source(individual), namespace)
        disorder = 0
        for values, wanted, budget in self.cases:
            cells = values[:]
            try:  # noqa: SIM105 (`suppress` would slow the peer)
                namespace["sort"](cells, budget)
            except IndexError:
                pass
            disorder += sum(abs(got - want) for got, want in zip(cells, wanted, strict=True))
        self.scoring_seconds += time.process_time() - began
        return (disorder,)

    def source(self, individual: Individual) -> str:
        lines = ["def sort(a, fuel):", " n = len(a); i = j = k = 0"]
        indents, loops = [" "], [None]  # for each open block, and its nearest loop's toll
        tolls: dict[int, int] = {}
        for action, *chosen in individual:
            if action == 0:
                if len(indents) > 1:
                    indents.pop(), loops.pop()
                continue
            if loops[-1] is not None:
                tolls[loops[-1]] += 1
            template, choices = self.lines[action]
            filling = [own[at] for own, at in zip(choices, chosen, strict=False)]
            lines += [indents[-1] + line.format(*filling) for line in template]
            if lines[-1].endswith("..."):
                indents.append(lines[-1][:-3])
                repeats = not template[0].startswith("if")
                loops.append(len(lines) - 1 if repeats else loops[-1])
                tolls.setdefault(loops[-1], 1)
        tolls.pop(None, None)
        for line, toll in tolls.items():
            indent = lines[line][:-3]
            lines[line] = f"{indent}fuel -= {toll}\n{indent}if fuel < 0: return"
        return "\n".join(lines)
