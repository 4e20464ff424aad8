import io
import zipfile


def make_zip(files, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def make_legacy_zip(files):
    """Takes bytes for names, and says nothing of their encoding."""
    stand_ins = {raw: chr(ord("v") + number) * len(raw) for number, raw in enumerate(files)}
    data = make_zip({stand_ins[raw]: content for raw, content in files.items()})
    for raw, stand_in in stand_ins.items():
        data = data.replace(stand_in.encode(), raw)
    return data
