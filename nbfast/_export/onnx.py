"""Writes a plan as an ONNX graph. Every tensor has the rows as its first axis, and every number is a double."""

import json
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Literal

import numpy as np

try:
    import onnx
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError('to_onnx needs onnx: pip install "nbfast[onnx]"') from error

from .. import _core
from .._input.table import is_unnamed
from .._plan.corrected import CorrectionTables
from .._plan.plan import Plan
from .._plan.rule import ActionRule
from .._plan.schema import MatrixSchema, TableSchema
from .._util.numbers import starts_of
from .._util.types import Array, Floats, Foreign
from .columns import column_names, is_numeric
from .graph import Graph, Operand, Operation, Values
from .program import of_one_type, outputs_of

OPSETS = {"": 19, "ai.onnx.ml": 4}
IR_VERSION = 10
OUTPUTS = "label", "probabilities"
OPERATORS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "greater": "Greater",
    "at least": "GreaterOrEqual", "equal": "Equal", "and": "And", "where": "Where", "is missing": "IsNaN",
    "floor": "Floor", "exp": "Exp", "log": "Log",
}  # fmt: skip


def to_onnx(plan: Plan, rule: ActionRule | None) -> Foreign:
    """Return the `ModelProto` of a plan."""
    names = column_names(plan.schema)
    graph = OnnxGraph(names, has_matrix=_has_one_matrix(plan))
    chances, preferences, answers = outputs_of(plan, rule, graph, reads_any_as_text=False)
    labels = np.array(of_one_type(answers))
    labels = labels.astype(object) if labels.dtype.kind == "U" else labels
    graph.node("Gather", labels, graph.node("ArgMax", preferences, axis=1, keepdims=0), output=OUTPUTS[0])
    graph.node("Identity", chances, output=OUTPUTS[1])
    outputs = [
        helper.make_tensor_value_info(OUTPUTS[0], helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
        helper.make_tensor_value_info(OUTPUTS[1], TensorProto.DOUBLE, ["rows", len(chances)]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "nbfast", list(graph.inputs.values()), outputs, graph.initializers),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="nbfast",
        producer_version=version("nbfast"),
    )
    described = {"inputs": list(graph.inputs), "classes": of_one_type(plan.labels)}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in described.items()})
    return model


def _has_one_matrix(plan: Plan) -> bool:
    """Return whether the columns have no names and are all numbers."""
    schema = plan.schema
    if isinstance(schema, TableSchema):
        return is_unnamed(schema.keys) and all(is_numeric(feature.encoder) for feature in schema.features)
    return isinstance(schema, MatrixSchema) and schema.names is None


class OnnxGraph(Graph):
    """The content of its values is a tensor's name."""

    def __init__(self, columns: list[str], *, has_matrix: bool) -> None:
        self.columns = {name: position for position, name in enumerate(columns)}
        self.has_matrix = has_matrix
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.inputs: dict[str, onnx.ValueInfoProto] = {}
        self.prefix = "_" * (1 + max((len(name) - len(name.lstrip("_")) for name in columns), default=0))

    def node(self, operator: str, *inputs: Values | str | Array, output: str = "", **attributes: Foreign) -> str:
        """Add a node, and return the name of its result. An array among its inputs is a constant."""
        names = []
        for given in inputs:
            if isinstance(given, np.ndarray):
                self.initializers.append(numpy_helper.from_array(given, f"{self.prefix}c{len(self.initializers)}"))
                given = self.initializers[-1].name
            names.append(given.content if isinstance(given, Values) else given)
        output = output or f"{self.prefix}v{len(self.nodes)}"
        domain = "ai.onnx.ml" if operator == "LabelEncoder" else ""
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _input(self, name: str, kind: int, width: int = 1) -> str:
        """Declare an input."""
        if name in OUTPUTS or not name:
            raise ValueError(f"An ONNX model cannot have a column named {name!r}. Rename it, and fit again.")
        self.inputs.setdefault(name, helper.make_tensor_value_info(name, kind, ["rows", width]))
        return name

    def _cast(self, given: Values | str | Array, kind: int) -> str:
        """Return a tensor in another type."""
        return self.node("Cast", given, to=kind)

    def numbers(self, names: Sequence[str]) -> Values:
        if not self.has_matrix:
            return self.joined([Values(self, (1,), self._input(name, TensorProto.DOUBLE)) for name in names])
        matrix = Values(self, (len(self.columns),), self._input("X", TensorProto.DOUBLE, len(self.columns)))
        return matrix[[self.columns[name] for name in names]]

    def seconds(self, name: str) -> Values:
        return self.numbers([name])

    def text_code(self, name: str, codes: Mapping[str, int]) -> Values:
        keys = np.array(list(codes) or [""], object)
        return self._encoded(self._input(name, TensorProto.STRING), keys, list(codes.values()) or [-1], -1)

    def number_code(self, number: Values, codes: Mapping[float, int], default: int) -> Values:
        return self._encoded(number.content, np.array(list(codes), np.float64), list(codes.values()), default)

    def _encoded(self, tensor: str, keys: Array, codes: list[int], default: int) -> Values:
        """Return the code of a key."""
        found = self.node(
            "LabelEncoder",
            tensor,
            keys_tensor=numpy_helper.from_array(keys),
            values_tensor=numpy_helper.from_array(np.array(codes, np.int64)),
            default_tensor=numpy_helper.from_array(np.array([default], np.int64)),
        )
        return Values(self, (1,), self._cast(found, TensorProto.DOUBLE))

    def constants(self, numbers: Floats) -> Values:
        if not self.inputs:  # a model that reads no column still has to know the number of rows
            self.numbers(list(self.columns)[:1])
        rows = self.node("Concat", self.node("Shape", next(iter(self.inputs)), end=1), np.array([1]), axis=0)
        return Values(self, numbers.shape, self.node("Expand", numbers.astype(np.float64)[None], rows))

    def apply(self, operation: Operation, *operands: Operand) -> Values:
        shape = np.broadcast_shapes(*(one.shape if isinstance(one, Values) else np.shape(one) for one in operands))
        inputs = [
            self.reshape(one, (1,) * (len(shape) - len(one.shape)) + one.shape)
            if isinstance(one, Values)
            else np.asarray(one, np.float64)
            for one in operands
        ]
        return Values(self, shape, self.node(OPERATORS[operation], *inputs))

    def take(self, values: Values, places: Array) -> Values:
        if np.array_equal(places, np.arange(len(values))):
            return values
        return Values(self, (len(places), *values.shape[1:]), self.node("Gather", values, places, axis=1))

    def joined(self, parts: Sequence[Values]) -> Values:
        shape = sum(map(len, parts)), *parts[0].shape[1:]
        return parts[0] if len(parts) == 1 else Values(self, shape, self.node("Concat", *parts, axis=1))

    def reshape(self, values: Values, shape: tuple[int, ...]) -> Values:
        if shape == values.shape:
            return values
        return Values(self, shape, self.node("Reshape", values, np.array([0, *shape])))

    def reduce(self, values: Values, how: Literal["sum", "max"]) -> Values:
        if how == "sum" and math.prod(values.shape) == len(values):  # onnxruntime multiplies faster than it reduces
            flat = self.reshape(values, (len(values),))
            return self.reshape(self.times_matrix(flat, np.ones((len(values), 1))), values.shape[1:])
        reduced = self.node("ReduceSum" if how == "sum" else "ReduceMax", values, np.array([1]), keepdims=0)
        return Values(self, values.shape[1:], reduced)

    def times_matrix(self, vector: Values, matrix: Floats) -> Values:
        return Values(self, matrix.shape[1:], self.node("MatMul", vector, matrix.astype(np.float64)))

    def bins(self, numbers: Values, edges: Sequence[Floats]) -> Values:
        """Search by halves, in all the features at once."""
        pitch = 1 << max(map(len, edges)).bit_length()
        padded = np.array([np.pad(own, (0, pitch - len(own)), constant_values=np.inf) for own in edges]).ravel()
        firsts = np.arange(len(edges)) * pitch
        places: str | Array = self.node("Expand", firsts, self.node("Shape", numbers))
        for step in pitch >> np.arange(1, pitch.bit_length()):
            is_above = self.node("Greater", numbers, self.node("Gather", padded[step - 1 :], places))
            places = self.node("Add", places, self.node("Mul", self._cast(is_above, TensorProto.INT64), np.array(step)))
        return Values(self, numbers.shape, self._cast(self.node("Sub", places, firsts), TensorProto.DOUBLE))

    def look_up(self, codes: Values, tables: Sequence[Array]) -> Values:
        slots = self._cast(codes + starts_of(np.array([len(table) for table in tables])), TensorProto.INT64)
        rows = self.node("Gather", np.concatenate(tables).astype(np.float64), slots)
        return Values(self, (len(codes), tables[0].shape[1]), rows)

    def corrections(self, tables: CorrectionTables, used: Array, read: Values, is_unknown: Values) -> Values:
        """A table's answers are the digits of a number in base 3, where 2 is unknown. Each input adds its own."""
        count, depth = tables.inputs.shape
        sizes = np.array([int(tables.bytes[one].max()) + 1 for one in used])
        lines = self._cast(is_unknown.choose(sizes, read), TensorProto.INT64)
        places: str | Array = np.zeros(count, np.int16)
        for number, (one, size) in enumerate(zip(used, sizes, strict=True)):
            own_tables, levels = np.nonzero(tables.inputs == one)
            digits = np.pad(tables.answers[own_tables, levels, :size].astype(int), [(0, 0), (0, 1)], constant_values=2)
            added = np.zeros((count, size + 1), np.int16)
            np.add.at(added, own_tables, digits * 3 ** levels[:, None])
            line = self.node("Gather", lines, np.array(number), axis=1)
            places = self.node("Add", places, self.node("Gather", np.ascontiguousarray(added.T), line))
        places = self.node("Add", self._cast(places, TensorProto.INT32), np.arange(count, dtype=np.int32) * 3**depth)
        cells = Values(self, (count, tables.cells.shape[2]), self.node("Gather", self._mean_cells(tables), places))
        return cells.sum()

    def _mean_cells(self, tables: CorrectionTables) -> str:
        """Return the mean cell for each number in base 3. A runtime works it out once, and the file stays small."""
        depth = tables.inputs.shape[1]
        fits = np.ones((1, 1), np.uint8)  # (numbers, cells)
        for _ in range(depth):
            fits = np.kron(np.array([[1, 0], [0, 1], [1, 1]], np.uint8), fits)
        matrix = self._cast(fits, TensorProto.DOUBLE)
        # A cell without rows still has its own value.
        weights = self._cast(np.maximum(tables.cell_weights, 1e-20).astype(np.float32)[:, :, None], TensorProto.DOUBLE)
        cells = self.node("Div", self._cast(tables.cells, TensorProto.DOUBLE), np.array(float(_core.CELL_SCALE)))
        sums = self.node("MatMul", matrix, self.node("Mul", cells, weights))
        means = self.node("Div", sums, self.node("MatMul", matrix, weights))
        return self.node("Reshape", means, np.array([-1, tables.cells.shape[2]]))
