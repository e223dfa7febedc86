(function_item name: (_) @defines return_type: (_)? @result body: (_) @body) @function
(impl_item trait: (_)? @receiver type: (_) @defines body: (_) @body) @class
(trait_item name: (_) @defines body: (_) @body) @class
(mod_item name: (_) @defines body: (_) @body) @class
(mod_item name: (_) @defines !body) @type
(struct_item name: (_) @defines) @type
(enum_item name: (_) @defines) @type
(type_item name: (_) @defines) @type
(const_item name: (_) @defines) @value
(static_item name: (_) @defines) @value
(macro_definition name: (_) @defines) @value
(use_declaration argument: [
  (identifier) @defines
  (scoped_identifier name: (_) @defines)
  (use_as_clause alias: (_) @defines)
  (use_wildcard) @defines
] @item @import)
(use_list [
  (identifier) @defines
  (scoped_identifier name: (_) @defines)
  (use_as_clause alias: (_) @defines)
  (use_wildcard) @defines
] @item @import)

[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
[(integer_literal) (float_literal) (boolean_literal)] @literal
(array_expression) @list
(macro_invocation macro: (_) @_vec (token_tree) @list (#eq? @_vec "vec"))
(token_tree (token_tree "[") @list)
(identifier) @name
(field_identifier) @member
(let_declaration pattern: (identifier) @binding)

[(call_expression) (macro_invocation)] @call
; The arguments of a macro are not parsed.
(token_tree (identifier) @call . (token_tree "("))
(attribute_item) @mark
