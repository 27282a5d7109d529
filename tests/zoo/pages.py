"""Read a report.html without a browser."""

import base64
import gzip
import html
import json
import re
from pathlib import Path


def _source(folder):
    return (Path(folder) / "report.html").read_text(encoding="utf-8")


def words(folder):
    body = _source(folder).partition("<body>")[2].partition("<script")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def figures(folder):
    """Each chart's title, and its figures."""
    source = _source(folder)
    titles = re.findall(r'<section class="chart[^>]*>\s*<h2>(.*?)</h2>', source)
    packed = re.search(r'<script id="figures"[^>]*>([^<]*)', source)[1]
    return dict(zip(map(html.unescape, titles), json.loads(gzip.decompress(base64.b64decode(packed))), strict=True))
