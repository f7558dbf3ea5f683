from ato.corpus.codebook import Entry
from ato.studio.config import LabelConfig


def test_a_config_gives_a_codebook_with_the_labels_that_it_stores():
    config = LabelConfig.parse("""<View><Text name="text" value="$text"/><Rating name="stars" toName="text"/>
      <Choices name="area" toName="text">
        <Choice value="Taxes" alias="T" hint="Rates and relief&#10;Examples: income tax | VAT"/><Choice value="Jobs"/>
      </Choices>
      <Taxonomy name="tree" toName="text" leafsOnly="true">
        <Choice value="Birds" hint="They fly"><Choice value="Owl" alias="o"/></Choice><Choice value="Fish"/>
      </Taxonomy>
      <Labels name="spans" toName="text"><Label value="Place" hint="A town"/></Labels></View>""")
    assert config.codebook("stars") is None
    assert config.codebook("area").classes[0] == Entry("Taxes", "T", "Rates and relief", ("income tax", "VAT"), (), "T")
    assert config.codebook("tree").classes[0] == Entry("Owl", "o", parents=("Birds",), label="Birds > o")
    assert config.codebook("tree").groups[0].description == "They fly"
    assert config.codebook("spans").classes == (Entry("Place", description="A town", label="Place"),)
    for control in config.controls[1:]:
        assert config.codebook(control.name).labels == control.scale.choices
