"""A Document in each format. Renderers know no statistics.

    terminal   print_document, to_text
    markdown   to_markdown
    html       to_html, to_fragment
    charts     to_figure, with matplotlib; a page draws its own, with svg
    saving     report_writer and table_writer, which choose the format by a file's ending

Import the module you need: some of them load large libraries.
"""
