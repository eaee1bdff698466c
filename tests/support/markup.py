MARKUP = """</pre></title>"'><img id=made src=x onerror=alert(1)><script>alert(2)</script>&lt;"""
"""Shown as text, it makes no element with the id `made`."""
