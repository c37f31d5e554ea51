"""Print each figure beside its target, and remember a miss."""


class Targets:
    def __init__(self) -> None:
        self.exit_code = 0

    def at_least(self, name: str, figure: float, target: float) -> None:
        self._note(name, figure, f"at least {target:g}", figure >= target)

    def at_most(self, name: str, figure: float, target: float) -> None:
        self._note(name, figure, f"at most {target:g}", figure <= target)

    def _note(self, name: str, figure: float, target: str, is_met: bool) -> None:
        print(f"{name}: {figure:.3g} ({target}){'' if is_met else ' MISSED'}", flush=True)
        self.exit_code |= not is_met
