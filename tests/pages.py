"""What the tests of the report do with a page."""

HOSTILE = 'a <!-- b "c" </script><img src=x onerror=alert(1)> {{7*7}} &amp; </title></svg>'


def rows(page):
    page.evaluate("while (!more.hidden) more.click()")
    return page.locator(".document").evaluate_all("cards => cards.map(card => +card.dataset.row)")


def open_all(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function("document.querySelectorAll('.panels').length === list.querySelectorAll('details').length")
