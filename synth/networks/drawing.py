"""The usual wire diagram: values flow from left to right, and a rung is a comparator."""

from synth.networks.network import Network, Pair


def to_text(network: Network, *, width: int = 80) -> str:
    """For a terminal. A diagram that is wider than `width` goes on in another strip below."""
    blocks = [
        ["".join(_cell(column, row) for column in layer) for row in range(2 * network.inputs - 1)]
        for layer in _columns(network)
    ]
    strips: list[list[str]] = []
    for block in blocks:
        if not strips or len(strips[-1][0]) + len(block[0]) + 4 > width:
            strips.append(
                [f"{row // 2:2} ─" if row % 2 == 0 else "    " for row in range(len(block))]
            )
        strips[-1] = [
            line + part + "─ "[row % 2] * 2
            for row, (line, part) in enumerate(zip(strips[-1], block, strict=True))
        ]
    if strips and len(network.goal.ranks) < network.inputs:
        for rank in network.goal.ranks:
            strips[-1][2 * rank] += " >"
    return "\n\n".join("\n".join(line.rstrip() for line in strip) for strip in strips)


def to_svg(network: Network) -> str:
    """A picture on a white ground. Where only some ranks are wanted, their wires stand out."""
    pitch, x, rungs = 20, 44, []
    for layer in _columns(network):
        for column in layer:
            rungs += [f'<path d="M{x} {pitch * (i + 1)}V{pitch * (j + 1)}"/>' for i, j in column]
            x += 10
        x += 18
    width, height, wires = x + 4, pitch * (network.inputs + 1), []
    for wire in range(network.inputs):
        y = pitch * (wire + 1)
        wanted = len(network.goal.ranks) < network.inputs and wire in network.goal.ranks
        stroke = 'stroke="#d9480f" stroke-width="2"' if wanted else 'stroke="#868e96"'
        wires.append(f'<text x="22" y="{y + 4}">{wire}</text><path d="M28 {y}H{x - 8}" {stroke}/>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}">',
            f"<title>A network to {network.goal}</title>",
            '<marker id="dot" viewBox="-1 -1 2 2" markerWidth="4" markerHeight="4">'
            '<circle r="1" fill="#212529"/></marker>',
            '<rect width="100%" height="100%" fill="white"/>',
            '<g font-family="sans-serif" font-size="11" text-anchor="end" fill="#495057">',
            *wires,
            '</g>\n<g stroke="#212529" stroke-width="1.5" '
            'marker-start="url(#dot)" marker-end="url(#dot)">',
            *rungs,
            "</g>\n</svg>\n",
        ]
    )


def _columns(network: Network) -> list[list[list[Pair]]]:
    """[layer][column]: each layer's comparators, spread sideways so that none overlap."""
    layers = []
    for layer in network.layers:
        columns: list[list[Pair]] = []
        for pair in sorted(layer, key=min):
            column = next((each for each in columns if max(each[-1]) < min(pair)), None)
            if column is None:
                columns.append([pair])
            else:
                column.append(pair)
        layers.append(columns)
    return layers


def _cell(column: list[Pair], row: int) -> str:
    """Even rows are wires, and odd rows the gaps between them."""
    on_wire = row % 2 == 0
    for pair in column:
        if 2 * min(pair) <= row <= 2 * max(pair):
            return ("●─" if row // 2 in pair else "┼─") if on_wire else "│ "
    return "──" if on_wire else "  "
