"""The methods that write an estimator or a `Decision` for another system."""

from abc import abstractmethod
from collections.abc import Sequence

from .._plan.plan import Plan
from .._plan.rule import ActionRule
from .._util.types import Foreign


class Exporting:
    """The libraries are extras, and are imported only by a call."""

    @abstractmethod
    def _exported(self) -> tuple[Plan, ActionRule | None]:
        """Return the fixed plan, and any rule on top of it."""

    def to_sql(self, table: str | Sequence[str], *, dialect: str, keep: Sequence[str] = ()) -> str:
        """Write a query that scores a table in a database. It needs the `sql` extra.

        Parameters
        ----------
        table : str or list of str
            Its name, such as "customers" or "sales.customers", or the parts of that. It has the columns of the fit.
        dialect : str
            As sqlglot names it, such as "duckdb", "postgres" or "sqlite".
        keep : list of str, optional
            Columns to pass through, such as a key. A query's rows come in no fixed order.

        Returns
        -------
        str
            One SELECT, which gives the kept columns, `label`, and `p_CLASS` for each class.

        Examples
        --------
        >>> import sqlite3
        >>> model = nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}], ["left", "stayed"])
        >>> database = sqlite3.connect(":memory:").execute("CREATE TABLE customers AS SELECT 'team' AS plan")
        >>> database.execute(model.to_sql("customers", dialect="sqlite", keep=["plan"])).fetchone()[:2]
        ('team', 'stayed')
        """
        from .._export.sql import to_sql

        return to_sql(*self._exported(), table, dialect, keep)

    def to_onnx(self) -> Foreign:
        """Write the model as an ONNX graph. It needs the `onnx` extra.

        Returns
        -------
        onnx.ModelProto
            It has one input of shape (rows, 1) for each column that it reads, double or string, with NaN or "" for
            a gap. A model of numbers without names has one matrix, `X`. It gives `label` and `probabilities`.

        Examples
        --------
        >>> graph = nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}], ["left", "stayed"]).to_onnx().graph
        >>> [one.name for one in graph.input], [one.name for one in graph.output]
        (['plan'], ['label', 'probabilities'])
        """
        from .._export.onnx import to_onnx

        return to_onnx(*self._exported())
