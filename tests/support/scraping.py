"""Reads a campaign's `/metrics` at its end, while its actors are still up."""

import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from farm.cli.terminal import Terminal


class Scraper(Terminal):
    def started(self, page_url):
        self.url = f"{page_url}metrics"

    def ended(self, complete):
        families = text_string_to_metric_families(urllib.request.urlopen(self.url).read().decode())
        self.samples = [sample for family in families for sample in family.samples]
