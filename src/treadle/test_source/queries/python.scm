(function_definition name: (_) @defines parameters: (_) @parameters body: (_) @body) @function
(class_definition name: (_) @defines superclasses: (_)? @bases body: (_) @body) @class
(assignment left: (identifier) @defines right: (_)) @value
(assignment left: (pattern_list (identifier) @defines)) @value
(type_alias_statement left: (type [(identifier) @defines (generic_type (identifier) @defines)])) @value
(import_statement name: (dotted_name . (identifier) @defines) @item) @import
(import_statement name: (aliased_import alias: (_) @defines) @item) @import
(import_from_statement module_name: (_) @source name: (dotted_name) @defines @item) @import
(import_from_statement module_name: (_) @source name: (aliased_import alias: (_) @defines) @item) @import
(import_from_statement module_name: (_) @source @defines (wildcard_import) @item) @import

(comment) @comment
(block . (expression_statement . (string) .) @docstring)
(string) @string
[(integer) (float) (true) (false) (none)] @literal
[(list) (dictionary) (set)] @list
(identifier) @name
(attribute attribute: (_) @member)
(keyword_argument name: (_) @member)
(assignment left: (identifier) @binding)
(pattern_list (identifier) @binding)
(for_statement left: (identifier) @binding)
(type) @annotation

(call) @call
(decorator) @mark
(assert_statement) @assertion
(raise_statement) @failure
(assignment left: [(attribute) (subscript)] @assigned)
(augmented_assignment left: [(attribute) (subscript)] @assigned)

(decorator [
  (identifier) @_mark
  (attribute attribute: (_) @_mark)
  (call function: (attribute attribute: (_) @_mark))
] (#any-of? @_mark "xfail" "expectedFailure")) @expected_failure

(assert_statement . (comparison_operator . [(identifier) (attribute)] "is not" (none)) @existence)
(comparison_operator (string) "in" (call function: (identifier) @_dir) (#eq? @_dir "dir")) @existence
(call
  function: [(identifier) @_asks (attribute attribute: (_) @_asks)]
  arguments: (argument_list . [(identifier) (attribute)] @existence)
  (#any-of? @_asks "callable" "hasattr" "isfunction" "isclass" "ismethod" "assertIsNotNone"))
