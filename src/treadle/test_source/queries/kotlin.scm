(function_declaration name: (_) @defines (function_body)? @body) @function
(class_declaration name: (_) @defines) @class
(import (qualified_identifier (identifier) @defines .) @source) @import

[(line_comment) (block_comment)] @comment
[(string_literal) (multiline_string_literal)] @string
[(number_literal) (float_literal)] @literal
(identifier) @name
(navigation_expression (_) (identifier) @member .)
(variable_declaration (identifier) @binding)
(variable_declaration (user_type) @annotation)

(call_expression) @call
(annotation) @mark
(infix_expression (_) (identifier) @call (_))
