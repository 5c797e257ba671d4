"""A finished chart, and the ways to show it."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from midmod.errors import InputError
from midmod.runtime.files import replacing

Spec = dict[str, Any]

WIDTH = 640


@dataclass(frozen=True, repr=False)
class Chart:
    """A Vega-Lite specification that holds its data, and fills the width of its container."""

    spec: Spec

    def __repr__(self) -> str:
        return f"Chart({self.spec['description']!r})"

    def to_json(self) -> str:
        """The specification, safe to put inside a page's ``<script>`` element."""
        return json.dumps(self.spec, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")

    def to_svg(self, width: int = WIDTH) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.spec | {"width": width}, allowed_base_urls=[])

    def to_png(self, width: int = WIDTH) -> bytes:
        """A picture with two pixels for each unit of ``width``, for sharp screens and print."""
        import vl_convert

        return vl_convert.svg_to_png(self.to_svg(width), ppi=144)

    def save(self, path: str | Path, width: int = WIDTH) -> None:
        """Write an SVG or PNG file, by the path's extension."""
        path = Path(path).expanduser()
        suffix = path.suffix.lower()
        if suffix not in (".svg", ".png"):
            raise InputError(f"Cannot save a chart as {path.name!r}. End the name in .svg or .png.")
        picture = self.to_svg(width).encode() if suffix == ".svg" else self.to_png(width)
        try:
            with replacing(path) as draft:
                draft.write_bytes(picture)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose a folder that you can write to."
            ) from None

    def _repr_mimebundle_(self, **_: object) -> tuple[Spec, Spec]:
        """Interactive where a notebook knows Vega-Lite, and a picture elsewhere."""
        bundle = {
            "application/vnd.vegalite.v5+json": self.spec | {"width": WIDTH},
            "image/png": base64.b64encode(self.to_png()).decode(),
            "text/plain": repr(self),
        }
        return bundle, {"image/png": {"width": WIDTH}}
