(abstract_class_declaration name: (_) @defines body: (_) @body) @class
(interface_declaration name: (_) @defines type_parameters: (_)? @parameters) @type
(type_alias_declaration name: (_) @defines type_parameters: (_)? @parameters) @type
(enum_declaration name: (_) @defines) @value

(type_annotation) @annotation
(as_expression (_) (_) @annotation)
(satisfies_expression (_) (_) @annotation)
(type_identifier) @name
