"""The one upward import: simulators show themselves in Jupyter through `render`."""


class ShownInNotebook:
    __slots__ = ()

    def _repr_html_(self) -> str:
        from cellsim.render.notebook import to_html

        return to_html(self)
