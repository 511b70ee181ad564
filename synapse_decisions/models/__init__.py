"""Model folders: the catalogue, manifests, downloads, compiled graphs and probes."""
