"""What each top-level statement binds, reads and changes, and which of them an answer needs."""

import ast
import re
import symtable
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(eq=False)
class Statement:
    index: int
    node: ast.stmt
    fingerprint: str  # its text, less comments, docstrings and layout
    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)  # as it runs
    uses: set[str] = field(default_factory=set)  # later, from the functions that it defines
    changes: set[str] = field(default_factory=set)  # `x[i] = ...`, `x.a = ...`, `setattr(x, ...)`, `@add_to(x)`
    touches: set[str] = field(default_factory=set)  # `x.f()`, `f(x)`: may change x
    effects: set[str] = field(default_factory=set)  # the globals that its functions may change
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @property
    def is_own(self) -> bool:
        """Whether it makes the names that it binds."""
        return not isinstance(self.node, (*IMPORTS, ast.Delete))

    @property
    def always(self) -> bool:
        node = self.node
        return isinstance(node, ast.ImportFrom) and (node.module == "__future__" or node.names[0].name == "*")

    @property
    def replaces(self) -> set[str]:
        """The names whose earlier values no longer matter once it has run."""
        if isinstance(self.node, ast.Import):
            return {alias.asname or alias.name for alias in self.node.names}
        return self.binds if isinstance(self.node, (*DEFINITIONS, ast.Assign, ast.ImportFrom)) else set()


def analyse(tree: ast.Module) -> list[Statement]:
    return [_analyse(index, node) for index, node in enumerate(tree.body) if not _is_text(node)]


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _roots(nodes: Iterable[ast.expr]) -> set[str]:
    names = set()
    for node in nodes:
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
            node = node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return names


def _analyse(index: int, node: ast.stmt) -> Statement:
    stored, passed, imports, counters = set(), set(), [], set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.Call):
            passed |= _roots([*inner.args, *([inner.func] if isinstance(inner.func, ast.Attribute) else [])])
            if isinstance(inner.func, ast.Name) and inner.func.id == "setattr":
                stored |= _roots(inner.args[:1])
        elif isinstance(inner, ast.Attribute | ast.Subscript) and not isinstance(inner.ctx, ast.Load):
            stored |= _roots([inner])
        elif isinstance(inner, DEFINITIONS) and _is_text(inner.body[0]):
            inner.body = inner.body[1:] or [ast.Pass()]
        elif isinstance(inner, IMPORTS):
            imports.append(inner)
        elif isinstance(inner, ast.For):
            counters |= {name.id for name in ast.walk(inner.target) if isinstance(name, ast.Name)}
    text = ast.unparse(node)
    statement = Statement(index, node, re.sub(r"(NotImplementedError)\(.*", r"\1", text), imports=imports)
    try:
        _read_scopes(statement, symtable.symtable(text, "", "exec"))
    except SyntaxError:  # such as a misplaced `nonlocal`: running it gives the student the error
        statement.binds = {node.name} if isinstance(node, DEFINITIONS) else set()
    statement.reads -= counters
    if isinstance(node, ast.AugAssign):
        statement.reads |= statement.binds
    if isinstance(node, DEFINITIONS):
        statement.effects |= (stored | passed) & statement.uses
        statement.changes = _roots(arg for d in node.decorator_list if isinstance(d, ast.Call) for arg in d.args)
    else:
        statement.changes, statement.touches = stored, passed
    return statement


def _read_scopes(statement: Statement, top: symtable.SymbolTable) -> None:
    for symbol in top.get_symbols():
        if symbol.is_assigned() or symbol.is_imported():
            statement.binds.add(symbol.get_name())
        if symbol.is_referenced():
            statement.reads.add(symbol.get_name())
    scopes = top.get_children()
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            # A class body can read a global and then bind the same name.
            if symbol.is_global() or (scope.get_type() == "class" and symbol.is_referenced()):
                statement.uses.add(symbol.get_name())
            if symbol.is_declared_global() and (symbol.is_assigned() or symbol.is_imported()):
                statement.effects.add(symbol.get_name())


def needed(statements: Sequence[Statement], names: Iterable[str], given: Iterable[Statement] = ()) -> set[Statement]:
    """The statements that give `names` their final values, with all that they and `given` depend on."""
    chosen, at_end = set(given), set(names)
    while True:
        size, wanted = (len(chosen), len(at_end)), set(at_end)
        for statement in reversed(statements):
            if statement in chosen or statement.always or (statement.binds | statement.changes) & wanted:
                chosen.add(statement)
                wanted = (wanted | statement.uses) - statement.replaces | statement.reads
                at_end |= statement.uses
        if size == (len(chosen), len(at_end)):
            return chosen


def may_affect(statements: Sequence[Statement], chosen: Collection[Statement]) -> set[Statement]:
    """Other statements that could change what `chosen` relies on, such as `TABLE.append(1)` or `set_up()`."""
    relied_on = {name for statement in chosen for name in statement.reads | statement.uses}
    mutable = {
        name
        for statement in chosen
        if isinstance(statement.node, ast.Assign | ast.AnnAssign) and not isinstance(statement.node.value, ast.Constant)
        for name in statement.binds
    }
    fixed = {name for s in statements if s.is_import or isinstance(s.node, DEFINITIONS) for name in s.binds}
    changers = {name for s in statements if (s.effects & relied_on) - fixed for name in s.binds}
    return {s for s in statements if s not in chosen and (s.touches & mutable or s.reads & changers)}
