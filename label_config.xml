<View className="ato-topics">
<View className="ato-topic-line">
  <Header value="$ato_topic" size="5"/>
  <Style>
.ato-topic-colour, .ato-topic-line:has(:is(h1, h2, h3, h4, h5, p):empty) { display: none }
.ato-topic-line { margin-bottom: 18px; padding: 7px 14px; border-radius: 6px;
  background: oklch(0.72 0.15 var(--last, 250) / 0.3); border-left: 28px solid oklch(0.66 0.16 var(--first, 250)) }
.ato-topic-line :not(style) { margin: 0 !important; font-size: 16px; font-weight: 600 }
.ato-topics:has([name*="0:"]) { --last: 250 } .ato-topics:has([name^="Topic 0"]) { --first: 250 }
.ato-topics:has([name*="1:"]) { --last: 55 } .ato-topics:has([name^="Topic 1"]) { --first: 55 }
.ato-topics:has([name*="2:"]) { --last: 150 } .ato-topics:has([name^="Topic 2"]) { --first: 150 }
.ato-topics:has([name*="3:"]) { --last: 330 } .ato-topics:has([name^="Topic 3"]) { --first: 330 }
.ato-topics:has([name*="4:"]) { --last: 95 } .ato-topics:has([name^="Topic 4"]) { --first: 95 }
.ato-topics:has([name*="5:"]) { --last: 200 } .ato-topics:has([name^="Topic 5"]) { --first: 200 }
.ato-topics:has([name*="6:"]) { --last: 20 } .ato-topics:has([name^="Topic 6"]) { --first: 20 }
.ato-topics:has([name*="7:"]) { --last: 290 } .ato-topics:has([name^="Topic 7"]) { --first: 290 }
.ato-topics:has([name*="8:"]) { --last: 125 } .ato-topics:has([name^="Topic 8"]) { --first: 125 }
.ato-topics:has([name*="9:"]) { --last: 175 } .ato-topics:has([name^="Topic 9"]) { --first: 175 }
</Style>
</View>
<View className="ato-page">
  <View className="ato-text">
    <Text name="text" value="$text"/>
  </View>
  <View className="ato-side">
    <View className="ato-question">
      <Header value="How many stars does the writer give?" size="5"/>
    </View>
    <View className="ato-answers">
      <Choices name="rating" toName="text" choice="single-radio" required="true" scale="true" requiredMessage="Nothing is chosen. Press Space to close this, choose an answer, and submit again.">
        <Choice value="1" hotkey="1" html="&lt;kbd&gt;1&lt;/kbd&gt;&lt;b&gt;★&lt;/b&gt;"/>
        <Choice value="2" hotkey="2" html="&lt;kbd&gt;2&lt;/kbd&gt;&lt;b&gt;★★&lt;/b&gt;"/>
        <Choice value="3" hotkey="3" html="&lt;kbd&gt;3&lt;/kbd&gt;&lt;b&gt;★★★&lt;/b&gt;"/>
        <Choice value="4" hotkey="4" html="&lt;kbd&gt;4&lt;/kbd&gt;&lt;b&gt;★★★★&lt;/b&gt;"/>
        <Choice value="5" hotkey="5" html="&lt;kbd&gt;5&lt;/kbd&gt;&lt;b&gt;★★★★★&lt;/b&gt;"/>
      </Choices>
    </View>
    <View className="ato-suggestion">
      <TextArea name="ato_suggestion" toName="text"/>
    </View>
    <View className="ato-keys">
      <Header value="Press the key beside your answer." size="5"/>
      <Header value="Ctrl+Enter submits, Ctrl+Space skips (Mac: ⌘+Enter, ⌥+Enter). ↓ and ↑ scroll." size="5"/>
      <Header value="If the right answer is marked already, just submit: choosing it again clears it." size="5"/>
    </View>
  </View>
  <Style>
.ato-page { display: flex; flex-wrap: wrap; gap: 16px 48px; align-items: flex-start }
.ato-text { flex: 4 1 380px; max-width: 680px; min-width: 0 }
.ato-text * { font-size: 18px; line-height: 1.65; overflow-wrap: anywhere !important; unicode-bidi: plaintext }
.ato-side { flex: 3 1 300px; max-width: 600px; min-width: 0; position: sticky; top: 8px;
  display: flex; flex-direction: column; gap: 8px; max-height: max(calc(100vh - 190px), 380px) }
.ato-question { order: -2 }
.ato-question * { margin: 0 !important; font-size: 18px; font-weight: 600; line-height: 1.5 }
.ato-answers { min-height: 0; display: flex; flex-direction: column; gap: 8px }
.ato-keys * { margin: 2px 0 !important; font-size: 13px; font-weight: 400; line-height: 1.4; opacity: 0.8 }
.ato-suggestion { order: -1; flex: none; height: 30px; padding: 0 10px; border-radius: 6px; pointer-events: none;
  font-size: 14px; font-weight: 600; line-height: 30px; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
.ato-suggestion:has(.lsf-row) { background: #5b78ec2e; box-shadow: inset 3px 0 #5b78ec }
.ato-suggestion * { all: unset !important }
.ato-suggestion :is(form, button, svg, .lsf-row ~ .lsf-row) { display: none !important }

.lsf-sidepanels:has(.ato-page) { padding: 0 !important }
.lsf-sidepanels:has(.ato-page) .lsf-sidepanels__wrapper { display: none }
body:has(.lsf-root_mode_labelstream) :has(.ato-page) { overflow: visible !important; height: auto !important;
  max-height: none !important }
.lsf-root_mode_labelstream .lsf-main-content:has(.ato-page) { min-height: calc(100vh - 98px); padding-bottom: 0 }
.lsf-root_mode_labelstream:has(.ato-page) .lsf-bottombar { position: sticky; bottom: 0 }
.lsf-root_mode_labelstream .ato-side { top: 60px }
.ato-answers .lsf-choices { display: flex; flex-flow: row wrap; gap: 4px; margin: 0; min-height: 0; overflow-y: auto }
.ato-answers .lsf-choice { flex: 1 1 100%; min-width: 0; margin: 0; border-radius: 6px; background: #8882 }
.ato-answers .lsf-choice__item { padding: 0; height: 100% }
.ato-answers label { display: block; width: 100%; height: 100%; margin: 0; padding: 6px 10px; border-radius: 6px;
  white-space: normal; line-height: 22px }
.ato-answers label:has(:checked) { background: #4460d8; color: #fff }
.ato-answers label:is(:hover, :focus-within) { box-shadow: inset 0 0 0 2px #6f8af5 }
.ato-answers label span { padding: 0; color: inherit; line-height: inherit }
.ato-answers :is(.ant-radio, .ant-checkbox) { position: absolute; opacity: 0 }
.ato-answers :is(sup, i), .ato-answers label::after { display: none }
.ato-answers b { font-size: 15px; font-weight: 500; overflow-wrap: anywhere }
.ato-answers kbd { float: left; width: 22px; margin-right: 10px; border: 1px solid #999b; border-radius: 4px;
  font-family: inherit; font-size: 13px; font-weight: 600; line-height: 20px; text-align: center }
.ato-answers code { float: right; margin-left: 8px; font-size: 12px; color: inherit; background: none; opacity: 0.75 }
.ato-answers small { display: block; font-size: 13px; font-weight: 400; line-height: 18px; opacity: 0.85 }
.ato-answers kbd ~ small { margin-left: 32px }
.ato-answers h4 { width: 100%; margin: 4px 0 0 !important; font-size: 13px; font-weight: 700; line-height: 18px }
</Style>
  <!-- Written by ato: 743692e5 -->
</View>
<View className="ato-topic-colour">
  <Choices name="ato_topic_colour" toName="text">
    <Choice value="$ato_topic" hotkey="f19"/>
  </Choices>
</View>
</View>
