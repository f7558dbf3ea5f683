"""The page's CSS. Label Studio mangles the signs <, > and & in a style, so it has none.

Colours come from the text's own and from translucent tints, and so suit both themes.
"""

PAGE = """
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
"""

# The panels for regions have nothing to show where a whole text gets the answer. And the arrow keys scroll only the
# window, so in Label All Tasks a long text makes that longer, in place of a box inside it.
CHOICES = """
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
"""

SPANS = """
.ato-answers .lsf-labels { margin: 0; min-height: 0; overflow-y: auto }
"""
SPAN_COLOURS = (
    "#e8590c", "#1c7ed6", "#2f9e44", "#ae3ec9", "#c99700", "#e03177", "#0c9ba8", "#7048e8", "#846358", "#74960f",
)  # fmt: skip

# Enter takes the first match and empties the search box, but leaves the focus there, where Ctrl+Enter would take the
# first class of all and not submit. An element that is hidden for a moment loses the focus. Not so as the page
# arrives, when F must find the box.
FINDING = """
.ato-answers .ant-input { flex: none; height: 34px; padding: 0 10px; border: 1px solid #8889; border-radius: 6px;
  font-size: 15px; color: inherit; background: none; transition: none; animation: ato-leave 0s }
.ato-answers .ant-input::placeholder { color: inherit; opacity: 0.65 }
.ato-answers .ant-input:focus { border-color: #6f8af5; box-shadow: 0 0 0 1px #6f8af5 }
.ato-answers:has(.lsf-choice_hidden) .ant-input { animation: none }
.ato-answers .ant-input:placeholder-shown { animation: ato-leave 120ms }
@keyframes ato-leave { from, to { visibility: var(--box, hidden) } }
.ato-answers { animation: ato-arrive 200ms }
@keyframes ato-arrive { from, to { --box: visible } }
.ato-answers label { padding: 2px 10px }
.ato-answers .lsf-choices:not(:has(.lsf-choice_hidden)) .lsf-choice { flex: 0 1 calc(50% - 2px) }
.ato-answers .lsf-choices:not(:has(.lsf-choice_hidden)) small { display: none }
.ato-answers .lsf-choice:has(:checked) { position: sticky; top: 0; bottom: 0; z-index: 1 }
.ato-answers:has(.lsf-choice_hidden) h4 { display: none }
.ato-answers:has(.lsf-choice_hidden) i { display: inline; font-style: normal; opacity: 0.75 }
.ato-answers:has(.lsf-choice_hidden):has(.ant-input:focus) :nth-child(1 of .lsf-choice:not(.lsf-choice_hidden)) label {
  box-shadow: inset 0 0 0 2px #6f8af5 }
.ato-answers .lsf-choices:not(:has(.lsf-choice:not(.lsf-choice_hidden)))::after { content: "Nothing matches." }
"""
