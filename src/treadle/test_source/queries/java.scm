(method_declaration type: (_) @result name: (_) @defines parameters: (_) @overload body: (_)? @body) @function
(constructor_declaration name: (_) @defines parameters: (_) @overload body: (_) @body) @function
(compact_constructor_declaration name: (_) @defines body: (_) @body) @function
(class_declaration name: (_) @defines body: (_) @body) @class
(interface_declaration name: (_) @defines body: (_) @body) @class
(enum_declaration name: (_) @defines body: (_) @body) @class
(record_declaration name: (_) @defines body: (_) @body) @class
(field_declaration declarator: (variable_declarator name: (_) @defines)) @value
(import_declaration (scoped_identifier name: (_) @defines) @source) @import
; An empty constructor sets no field.
(field_declaration (modifiers "final" @dropped) declarator: (variable_declarator !value))
(object_creation_expression (class_body) @scope)

[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string
[(decimal_integer_literal) (decimal_floating_point_literal) (true) (false) (null_literal)] @literal
(array_initializer) @list
[(identifier) (this)] @name
(object_creation_expression type: (type_identifier) @name)
(method_invocation object: (_) name: (_) @member)
(field_access field: (_) @member)
(local_variable_declaration declarator: (variable_declarator name: (_) @binding))

(method_invocation) @call
[(marker_annotation) (annotation)] @mark
(assert_statement) @assertion
(throw_statement) @failure
(element_value_pair key: (_) @_expected (#eq? @_expected "expected")) @failure
(assignment_expression left: [(field_access) (array_access)] @assigned)
