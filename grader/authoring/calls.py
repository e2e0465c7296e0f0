"""Declare how to call an answer once, and derive the usual checks from that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from grader.authoring.checks import Check, Probe, Tolerance
from grader.authoring.lab import Broken, Lab, Named

Case = SimpleNamespace
Changes = Mapping[str, Any]
Seen = Iterator[tuple[str, Any]]
LATER = "on a later call"


@dataclass(frozen=True)
class Call:
    name: str  # the function or class in the answer
    case: Changes  # sizes and options, which each check may change
    inputs: Callable[[Lab, Case], dict[str, Any]]  # the arguments, in order
    outputs: Mapping[str, str] | Callable[[Case], Mapping[str, str]]  # name -> axes; several make a tuple
    construct: Callable[[Lab, Case], Sequence[Any]] | None = None  # a module's constructor arguments
    method: str = ""  # call this method of the module instead of the module itself
    weights: Sequence[str] = ()  # layers and parameters that get seeded values, and whose gradients count
    trained: Sequence[str] = ()  # submodules whose gradients count, with the values that they came with
    differentiable: Sequence[str] = ()  # inputs whose gradients count
    costly: bool = False  # construct the module once for each set of arguments, not once a check
    tolerance: float = Tolerance.VALUES
    prefix: str = ""  # for the derived checks' ids, where an exercise has several calls

    def build(self, answer: Any, lab: Lab, **changes: Any) -> Any:
        """The function, or the module with its weights set, in eval mode and on the lab's device."""
        return self._build(answer, lab, changes)[0]

    def observe(self, answer: Any, lab: Lab, **changes: Any) -> dict[str, Named]:
        """Build the subject and call it once."""
        return self.invoke(self.build(answer, lab, **changes), lab, self.arguments(lab, **changes), **changes)

    def arguments(self, lab: Lab, **changes: Any) -> dict[str, Any]:
        case = self._case(changes)

        def place(value: Any) -> Any:
            if not isinstance(value, Tensor):
                return value
            return value.to(lab.device, case.dtype if value.is_floating_point() else value.dtype)

        with nullcontext() if lab.device == "cpu" else torch.device("cpu"):  # the answer may set a default device
            inputs = self.inputs(lab, case)
        return {name: place(value) for name, value in inputs.items()}

    def invoke(self, subject: Any, lab: Lab, arguments: Mapping[str, Any], /, **changes: Any) -> dict[str, Named]:
        outputs = self.outputs(self._case(changes)) if callable(self.outputs) else self.outputs
        target = lab.attribute(subject, self.method) if self.method else subject
        name = f"{self._constructor(lab, changes)}.{self.method or 'forward'}" if self.construct else self.name
        lab.call = f"{name}({', '.join(f'{key}={_brief(value)}' for key, value in arguments.items())})"
        result = target(*arguments.values())
        if len(outputs) > 1:
            several = isinstance(result, tuple | list)
        else:
            several = isinstance(result, tuple | list) and len(result) > 0 and isinstance(result[0], Tensor)
        parts = list(result) if several else [result]
        form = "None" if result is None else f"a tuple of {len(parts)} values" if several else "a single value"
        seen = {"the result": Named(form, call=lab.call)}
        return seen | {key: Named(part, axes, lab.call) for (key, axes), part in zip(outputs.items(), parts)}

    def values(self, id: str, title: str, *cases: Changes, **terms: Any) -> Check:
        """Compare the outputs, once for each of `cases`. `terms` are further fields of `Check`."""
        return Check(id, title, self._each(self._observe, cases), **{"tolerance": self.tolerance, **terms})

    def shape(self, *cases: Changes, **terms: Any) -> Check:
        terms = {"kind": "shape", "compare": "shape", **terms}
        return self._derive("shape", "Returns the right shapes", self._each(self._observe, cases), terms)

    def gradients(self, *cases: Changes, **terms: Any) -> Check:
        terms = {"kind": "gradient", "tolerance": max(self.tolerance, Tolerance.GRADIENTS), **terms}
        return self._derive("gradients", "Gradients are right", self._each(self._gradients, cases), terms)

    def dtype(self, *cases: Changes, **terms: Any) -> Check:
        both = [{**case, "dtype": dtype} for dtype in (torch.float32, torch.float64) for case in cases or [{}]]
        probe = self._each(self._observe, both)
        return self._derive("dtype", "Keeps float32 and float64", probe, {"compare": "dtype", **terms})

    def device(self, *cases: Changes, **terms: Any) -> Check:
        probe = self._each(self._observe, cases)
        return self._derive("device", "Works on a GPU", probe, {"kind": "device", **terms})

    def size_one(self, *cases: Changes, **terms: Any) -> Check:
        probe = self._each(self._observe, cases)
        return self._derive("size-one", "Works when an axis has size 1", probe, {"kind": "shape", **terms})

    def unmodified(self, *cases: Changes, **terms: Any) -> Check:
        probe = self._each(self._unmodified, cases)
        return self._derive("unmodified", "Leaves its inputs unchanged", probe, terms)

    def repeatable(self, *cases: Changes, **terms: Any) -> Check:
        probe = self._each(self._repeat, cases)
        return self._derive("repeatable", "Gives the same result twice in eval mode", probe, terms)

    def second_call(
        self, other: Changes, first: Changes | None = None, then: Mapping[str, Changes] | None = None, **terms: Any
    ) -> Check:
        """Call a fresh import with the usual sizes, then with the larger `other`, then as at first.

        `then` adds calls at the end, each under the words that describe it in a report.
        """
        small, large = dict(first or {}), {**(first or {}), **other}

        def probe(answer: Any, lab: Lab) -> Seen:
            def fresh() -> Any:
                return self.build(answer if self.costly else lab.reload(), lab, **small)

            def run(subject: Any, changes: Changes, label: str) -> Seen:
                drawn = replace(lab, seed=f"{lab.seed} {changes is large}")  # the same inputs for the same sizes
                seen = self.invoke(subject, lab, self.arguments(drawn, **changes), **changes)
                return ((f"{name} {label}", value) for name, value in seen.items())

            yield from run(fresh(), large, "with larger sizes")  # the control: these sizes alone are fine
            subject = fresh()
            yield from run(subject, small, "on the first call")
            yield from run(subject, large, LATER)
            yield from run(subject, small, f"{LATER}, with the first sizes")
            other_values = self.invoke(subject, lab, self.arguments(lab, **small), **small)
            yield from ((f"{name} with other values", value) for name, value in other_values.items())
            for label, changes in (then or {}).items():
                yield from run(subject, {**small, **changes}, label)

        return self._derive("second-call", "Works on a later call with other sizes", probe, terms)

    def _derive(self, role: str, title: str, probe: Probe, terms: Changes) -> Check:
        id, title = (f"{self.prefix}-{role}", f"{title} ({self.name})") if self.prefix else (role, title)
        usual = {"id": id, "title": title, "kind": "behavior", "tolerance": self.tolerance}
        return Check(probe=probe, role=role, **{**usual, **terms})

    def _case(self, changes: Changes) -> Case:
        return Case(**{"dtype": torch.float32, **self.case, **changes})

    def _constructor_arguments(self, lab: Lab, changes: Changes) -> tuple[Any, ...]:
        return tuple(self.construct(lab, self._case(changes))) if self.construct else ()

    def _constructor(self, lab: Lab, changes: Changes) -> str:
        text = f"{self.name}({', '.join(map(repr, self._constructor_arguments(lab, changes)))})"
        return text.replace(repr(str(lab.files))[1:-1], "<tiny model>")

    def _build(self, answer: Any, lab: Lab, changes: Changes) -> tuple[Any, dict[str, Tensor]]:
        target = getattr(answer, self.name)
        if not self.construct:
            return target, {}
        arguments, dtype = self._constructor_arguments(lab, changes), self._case(changes).dtype
        lab.call = self._constructor(lab, changes)
        module = lab.keep((target, arguments), lambda: target(*arguments)) if self.costly else target(*arguments)
        if not isinstance(module, nn.Module):
            raise Broken(f"`{self.name}` should be a subclass of nn.Module.")
        if dtype != torch.float32 or self.costly:
            module.to(dtype)
        if lab.device != "cpu":
            module.to(lab.device)
            lab.clues["left_behind"] = _left_behind(module)
        module.eval()
        if any(map(is_lazy, module.parameters())):  # nn.LazyLinear has no weights to set before its first call
            aside = replace(lab, seed=f"{lab.seed} lazy")
            self.invoke(module, lab, self.arguments(aside, **changes), **changes)
        parameters = lab.fill(module, *self.weights)
        for path in self.trained:
            parameters.update(lab.attribute(module, path).named_parameters(path))
        return module, parameters

    @staticmethod
    def _each(run: Callable[[Any, Lab, Changes], Mapping[str, Any]], cases: Sequence[Changes]) -> Probe:
        def probe(answer: Any, lab: Lab) -> Seen:
            for number, changes in enumerate(cases or [{}]):
                for name, value in run(answer, lab, changes).items():
                    yield f"{name} #{number + 1}" if number else name, value

        return probe

    def _observe(self, answer: Any, lab: Lab, changes: Changes) -> dict[str, Named]:
        return self.observe(answer, lab, **changes)

    def _gradients(self, answer: Any, lab: Lab, changes: Changes) -> dict[str, Named]:
        subject, leaves = self._build(answer, lab, changes)
        arguments = self.arguments(lab, **changes)
        for parameter in leaves.values():
            parameter.grad = None
        with torch.enable_grad():
            for name in self.differentiable:
                leaves[name] = arguments[name].detach().requires_grad_()
                arguments[name] = leaves[name].clone()  # changing it in place is another check's business
            seen = self.invoke(subject, lab, arguments, **changes)
            losses = [
                (named.value * torch.randn(named.value.shape, generator=lab.stream(f"loss {name}"))).sum()
                for name, named in seen.items()
                if isinstance(named.value, Tensor) and named.value.requires_grad
            ]
            lab.clues["cut_off"] = len(losses) < sum(isinstance(named.value, Tensor) for named in seen.values())
            if losses:
                torch.stack(losses).sum().backward()
        for name, leaf in leaves.items():
            gradient = torch.zeros_like(leaf) if leaf.grad is None else leaf.grad
            seen[f"the gradient of {name}"] = Named(gradient, call=lab.call)
        return seen

    def _unmodified(self, answer: Any, lab: Lab, changes: Changes) -> dict[str, Named]:
        subject, arguments = self.build(answer, lab, **changes), self.arguments(lab, **changes)
        before = {name: value.clone() for name, value in arguments.items() if isinstance(value, Tensor)}
        self.invoke(subject, lab, arguments, **changes)
        return {
            f"`{name}` is unchanged after the call": Named(torch.equal(old, arguments[name]), call=lab.call)
            for name, old in before.items()
        }

    def _repeat(self, answer: Any, lab: Lab, changes: Changes) -> dict[str, Named]:
        subject, arguments = self.build(answer, lab, **changes), self.arguments(lab, **changes)

        def once() -> dict[str, Named]:
            copies = {name: v.clone() if isinstance(v, Tensor) else v for name, v in arguments.items()}
            return self.invoke(subject, lab, copies, **changes)

        first = once()
        before = [(p, p.clone()) for p in subject.parameters() if not is_lazy(p)] if self.construct else []
        with nn.modules.module.register_module_parameter_registration_hook(
            lambda *_: lab.clues.update(new_parameters=True)
        ):
            second = once()
        if not all(torch.allclose(now, old, equal_nan=True) for now, old in before):
            lab.clues["new_parameters"] = True
        same = all(
            torch.allclose(a.value, b.value, rtol=1e-4, atol=1e-5, equal_nan=True)
            for a, b in zip(first.values(), second.values())
            if isinstance(a.value, Tensor)
        )
        return first | {SAME_TWICE: Named(same, call=lab.call)}


SAME_TWICE = "two calls with the same input agree"


def _brief(value: Any) -> str:
    if not isinstance(value, Tensor):
        text = type(value).__name__ if callable(value) else repr(value)
        return text if len(text) <= 60 else f"{text[:57]}..."
    dtype = "" if value.dtype == torch.float32 else f" {str(value.dtype).removeprefix('torch.')}"
    layout = "" if value.is_contiguous() else " non-contiguous"
    return f"{tuple(value.shape)}{dtype}{layout}{' on cuda' if value.is_cuda else ''}"


def _left_behind(module: nn.Module) -> list[str]:
    """The attributes that hold tensors or layers which `module.to(device)` didn't move."""

    def on_cpu(value: Any) -> bool:
        if isinstance(value, list | tuple | dict):
            return any(map(on_cpu, value.values() if isinstance(value, dict) else value))
        if isinstance(value, nn.Module):
            return any(map(on_cpu, value.parameters()))
        return isinstance(value, Tensor) and value.dim() > 0 and not value.is_cuda

    return [name for part in module.modules() for name, value in vars(part).items() if on_cpu(value)]
