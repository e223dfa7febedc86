(function_declaration name: (_) @defines result: (_)? @result body: (_) @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @receiver))
  name: (_) @defines result: (_)? @result body: (_) @body) @function
(type_spec name: (_) @defines type: (struct_type (field_declaration_list) @body)) @class
(type_spec name: (_) @defines) @type
(type_alias name: (_) @defines) @type
(field_declaration name: (_) @defines) @value
(const_spec (identifier) @defines) @value
(var_spec (identifier) @defines) @value
(import_spec path: (_) @defines @source) @import
(field_declaration tag: (_) @dropped)
(func_literal) @scope

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
[(int_literal) (float_literal) (true) (false) (nil)] @literal
(literal_value) @list
(identifier) @name
(composite_literal type: (type_identifier) @name)
(field_identifier) @member
(keyed_element . (literal_element (identifier) @member))
(short_var_declaration left: (expression_list (identifier) @binding))
(var_spec name: (identifier) @binding)

(call_expression) @call
; A function that is handed the test can fail it.
(call_expression arguments: (argument_list . (identifier) @_test (#eq? @_test "t"))) @failure
(assignment_statement left: (expression_list [(selector_expression) (index_expression)] @assigned))

(function_declaration body: (block (statement_list (expression_statement
  (call_expression function: (selector_expression field: (_) @_skip (#any-of? @_skip "Skip" "Skipf" "SkipNow"))) @off))))
