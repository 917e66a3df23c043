<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology">
  <renderer-v2 type="RuleRenderer">
    <rules key="root">
      {% for test, colour, label in rules %}
      <rule key="rule{{ loop.index0 }}" symbol="{{ loop.index0 }}" filter="{{ test }}" label="{{ label }}"/>
      {% endfor %}
    </rules>
    <symbols>
      {% for test, colour, label in rules %}
      <symbol name="{{ loop.index0 }}" type="{{ ['marker', 'line', 'fill'][dimension] }}" alpha="{{ [1, 1, 0.7][dimension] }}">
        <layer class="{{ ['SimpleMarker', 'SimpleLine', 'SimpleFill'][dimension] }}" enabled="1">
          <Option type="Map">
            {% if dimension == 1 %}
            <Option type="QString" name="line_color" value="{{ colour }}"/>
            <Option type="QString" name="line_width" value="0.8"/>
            {% else %}
            <Option type="QString" name="color" value="{{ colour }}"/>
            <Option type="QString" name="outline_color" value="255,255,255,255"/>
            {% endif %}
          </Option>
        </layer>
      </symbol>
      {% endfor %}
    </symbols>
  </renderer-v2>
</qgis>
