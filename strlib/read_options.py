"""The reader's options, apart from the reader so that `strlib --help` imports nothing heavy."""

OPTIONS = {
    "text1": "column of the first texts, by name or number",
    "text2": "column of the second texts, by name or number",
    "text": "column that holds both texts, split by a line break or a tab",
    "score": "column of the scores, or 'none'",
    "id": "column of the pair ids, or 'none' to number the pairs",
    "header": "'yes' or 'no': whether the table starts with column names",
    "separator": "character between columns, or 'tab'",
    "quotes": "'csv' if quotation marks enclose cells, 'literal' if they are part of the text",
    "sheet": "sheet of a workbook, by name or number",
    "encoding": "encoding of a text file that is not UTF-8, such as cp1252 or utf-16",
}
