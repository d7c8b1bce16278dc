"""A Markdown table that is filled cell by cell."""


class Table:
    def __init__(self, title: str) -> None:
        self.title = title
        self.rows: dict[str, dict[str, str]] = {}

    def put(self, row: str, column: str, text: str) -> None:
        self.rows.setdefault(row, {})[column] = text

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for cells in self.rows.values() for column in cells))
        lines = [["", *columns]]
        lines += [[row, *(cells.get(c, "") for c in columns)] for row, cells in self.rows.items()]
        widths = [max(3, *map(len, cells)) for cells in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        body = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
        return "\n".join([f"{self.title}:", "", *body])
