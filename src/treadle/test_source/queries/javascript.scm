(function_declaration name: (_) @defines body: (_) @body) @function
(generator_function_declaration name: (_) @defines body: (_) @body) @function
(method_definition name: (_) @defines body: (_) @body) @function
(class_declaration name: (_) @defines body: (_) @body) @class

; A name that is given a value. `../definitions.py` tells from the value whether it is a function or holds others.
(variable_declarator name: (identifier) @defines value: (_)? @given) @value
(variable_declarator name: (object_pattern [
  (shorthand_property_identifier_pattern) @defines @item
  (pair_pattern value: (identifier) @defines) @item
]) value: (_) @given) @value
(expression_statement (assignment_expression left: (member_expression) @defines right: (_) @given) @value)
(pair key: (_) @defines value: (_) @given) @value
(object (shorthand_property_identifier) @defines @given @value)
(class_body (_ (property_identifier) @defines value: (_) @given) @value)
(export_statement "default" @defines value: (_) @given) @value

(import_statement (import_clause [
  (identifier) @defines @item
  (namespace_import (identifier) @defines) @item
  (named_imports (import_specifier (identifier) @defines .) @item)
]) source: (_) @source) @import
(export_statement (export_clause (export_specifier name: (_) @local) @defines) source: (_)? @source) @export
(export_statement ["*" (namespace_export)] source: (_) @defines @source) @export
(export_statement declaration: [
  (_ name: (_) @defines @local)
  (_ (variable_declarator name: (identifier) @defines @local))
]) @export
[(statement_block) (arguments) (array) (object) (class_body)] @scope

(comment) @comment
[(string) (template_string)] @string
[(number) (true) (false) (null) (undefined)] @literal
[(array) (object)] @list
[(identifier) (shorthand_property_identifier) (this) (import)] @name
(property_identifier) @member
(variable_declarator name: (identifier) @binding)

[(call_expression) (new_expression)] @call
(member_expression property: (_) @_should (#eq? @_should "should")) @assertion
(throw_statement) @failure
(assignment_expression left: [(member_expression) (subscript_expression)] @assigned)
(augmented_assignment_expression left: [(member_expression) (subscript_expression)] @assigned)

(call_expression
  function: (identifier) @_test
  arguments: (arguments (object (pair key: (_) @_option value: (true)) @off))
  (#any-of? @_test "it" "test" "describe" "suite")
  (#any-of? @_option "skip" "todo"))
(call_expression function: (member_expression
  property: (_) @expected_failure (#any-of? @expected_failure "failing" "fails")))

(unary_expression operator: "typeof" argument: [(identifier) (member_expression)] @existence)
(member_expression
  object: (call_expression arguments: (arguments . [(identifier) (member_expression)] @existence))
  property: (_) @_asks (#any-of? @_asks "toBeDefined" "toBeTypeOf"))
