import random
import zipfile

import geopandas
import pytest
import shapely

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.imagery.discovery import open_photos
from streetsafe.spatial.gis_files import read_shapes
from streetsafe.spatial.track_files import read_track
from streetsafe.tabular.encodings import EncodingError, decode_text
from tests.support import frames
from tests.support.pages import find_by_label, run_page

SIMPLIFIED = "幸福路 建设路 解放大道 都江堰 街 图 图片 照片 街景 光谷 鲁磨路 学校门口 公园 菜市场 楼 桥 村 站 左 右"
TRADITIONAL = "幸福路 建設路 忠孝東路 臺北 街 圖 照片 街景 彌敦道 旺角 學校門口 公園 菜市場 橋 村 站 左 右"
WESTERN = "São Straße Müller café Élysées Praça Peñalolén Århus Østergade Göteborg Château l’église Zürich Açores"
AMBIGUOUS_VOTES_CSV = "left,right,winner\n图片1.jpg,图片2.jpg,left\n".encode("gbk")


def write_legacy_zip(path, name, encoding):
    """Write a zip of one photo whose name is in `encoding` and is not marked as UTF-8."""
    raw = name.encode(encoding)
    placeholder = "#" * len(raw)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(placeholder, frames.FRAME_PATHS[0].read_bytes())
    path.write_bytes(path.read_bytes().replace(placeholder.encode(), raw))
    return path


def write_shapefile(directory, name, encoding):
    """Write a shapefile of one road, with no .cpg file."""
    road = geopandas.GeoDataFrame({"name": [name]}, geometry=[shapely.LineString([(103, 30), (103, 31)])], crs=4326)
    road.to_file(directory / "roads.shp", encoding=encoding)
    (directory / "roads.cpg").unlink(missing_ok=True)
    return directory / "roads.shp"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("街1.jpg", "gbk"),
        ("São.jpg", "cp1252"),
        ("都江堰街景采样点\n图片,纬度,经度\na.jpg,30.99,103.62", "gbk"),
        ("左,右,胜者\na,b,左", "gbk"),
        ("photo,lat\na.jpg,30°59'", "cp1252"),
        ("忠孝東路,彌敦道,學校門口", "big5"),
        *[(text, "utf-8") for text in ("街1.jpg", "São.jpg", "©", "улица", "Łódź", "a,b", "")],
        *[(text, marked) for text in ("a,b", "图片,纬度") for marked in ("utf-8-sig", "utf-16")],
    ],
)
def test_common_encodings_are_detected(text, encoding):
    assert decode_text(text.encode(encoding), "a.csv") == text


def test_gbk_is_detected_after_long_ascii_prefix():
    text = "a.jpg,30.99,103.62\n" * 20_000 + "街道照片.jpg,30.99,103.62\n"
    assert decode_text(text.encode("gbk"), "a.csv") == text


@pytest.mark.parametrize(("words", "encoding"), [(SIMPLIFIED, "gbk"), (TRADITIONAL, "big5"), (WESTERN, "cp1252")])
def test_short_file_is_decoded_correctly_or_rejected(words, encoding):
    sample_words = random.Random(0).choices
    for count in [1, 2, 3, 5] * 50:
        text = "\n".join(f"{word}1.jpg" for word in sample_words(words.split(), k=count))
        try:
            decoded = decode_text(text.encode(encoding), "a.csv")
        except EncodingError:
            decoded = decode_text(text.encode(encoding), "a.csv", encoding)
        assert decoded == text


@pytest.mark.parametrize(
    ("text", "encoding"), [("图片1", "gbk"), ("楼1.jpg", "gbk"), ("渋谷駅 写真", "cp932"), ("Москва", "cp1251")]
)
def test_ambiguous_encoding_error_lists_candidates(text, encoding):
    with pytest.raises(EncodingError, match=text[:1]):
        decode_text(text.encode(encoding), "a.csv")


def test_utf8_takes_precedence_over_explicit_encoding():
    assert decode_text("幸福路".encode(), "a.csv", "gbk") == "幸福路"


def test_wrong_explicit_encoding_is_rejected():
    with pytest.raises(EncodingError, match="another text encoding"):
        decode_text("São.jpg".encode("cp1252"), "a.csv", "utf-8")


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_unknown_encoding_is_rejected(name):
    with pytest.raises(InputError, match="not a known text encoding"):
        decode_text(b"a", "a.csv", name)


@pytest.mark.parametrize(
    ("name", "encoding"), [("街1.jpg", "gbk"), ("街景照片/1.jpg", "gbk"), ("街1.jpg", "utf-8"), ("Müller.jpg", "cp850")]
)
def test_zip_filename_encoding_is_detected(tmp_path, name, encoding):
    with open_photos(write_legacy_zip(tmp_path / "a.zip", name, encoding)) as photo_source:
        assert list(photo_source.readers) == [name]


def test_api_accepts_zip_encoding(tmp_path):
    path = write_legacy_zip(tmp_path / "a.zip", "图片1.jpg", "gbk")
    with pytest.raises(api.EncodingError):
        api.score(path)
    assert api.score(path, encoding="gbk")["photo"].tolist() == ["图片1.jpg"]


@pytest.mark.parametrize(("name", "encoding"), [("幸福路", "gbk"), ("São João", "cp1252"), ("忠孝東路", "big5")])
def test_shapefile_encoding_is_detected_without_cpg(tmp_path, name, encoding):
    assert read_shapes(write_shapefile(tmp_path, name, encoding), ["lines"]).table.cells.at[1, "name"] == name


def test_ambiguous_shapefile_requires_encoding(tmp_path):
    path = write_shapefile(tmp_path, "鲁磨路", "gbk")
    with pytest.raises(EncodingError):
        read_shapes(path, ["lines"])
    assert read_shapes(path, ["lines"], encoding="gbk").table.cells.at[1, "name"] == "鲁磨路"


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
def test_gpx_is_read_in_any_encoding(tmp_path, encoding):
    point = '<trkpt lat="30.5" lon="103"><time>2024-05-01T02:00:00Z</time></trkpt>'
    text = f'<gpx version="1.1"><trk><name>村</name><trkseg>{point}</trkseg></trk></gpx>'
    (tmp_path / "a.gpx").write_bytes(text.encode(encoding))
    assert read_track(tmp_path / "a.gpx")["lat"].tolist() == [30.5]


def test_cli_error_suggests_encoding_option(tmp_path, cli):
    (tmp_path / "votes.csv").write_bytes(AMBIGUOUS_VOTES_CSV)
    assert "--encoding" in cli("rank", tmp_path / "votes.csv").err
    assert "图片1.jpg" in cli("rank", tmp_path / "votes.csv", "--encoding", "gbk").out


@pytest.mark.slow
def test_import_accepts_encoding_option(tmp_path, cli, study):
    (tmp_path / "votes.csv").write_bytes(AMBIGUOUS_VOTES_CSV)
    assert "Added: 1." in cli("import", study.name, tmp_path / "votes.csv", "--encoding", "gbk").out


@pytest.mark.slow
def test_import_page_prompts_for_encoding_only_when_ambiguous(tmp_path, study):
    app = run_page(study, "ingestion/study")
    source_label = "Folder, zip file or video clip on this computer"
    find_by_label(app.text_input, source_label).set_value(
        str(write_legacy_zip(tmp_path / "a.zip", "街景.jpg", "gbk"))
    ).run()
    assert not app.warning
    find_by_label(app.text_input, source_label).set_value(
        str(write_legacy_zip(tmp_path / "b.zip", "图片1.jpg", "gbk"))
    ).run()
    assert find_by_label(app.button, "Import and score").disabled
    find_by_label(app.selectbox, "Text encoding of the file").set_value("gb18030").run()
    assert not find_by_label(app.button, "Import and score").disabled
