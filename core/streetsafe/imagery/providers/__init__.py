"""Street imagery providers, one module each. `fetch_image` returns None only if the provider reports no image."""
