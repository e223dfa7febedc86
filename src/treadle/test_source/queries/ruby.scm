(method name: (_) @defines parameters: (_)? @parameters body: (_)? @body) @function
(singleton_method object: (_) @receiver name: (_) @defines parameters: (_)? @parameters body: (_)? @body) @function
(class name: (_) @defines superclass: (_)? @bases) @class
(module name: (_) @defines) @class
(singleton_class value: (_) @defines) @class
(assignment left: (constant) @defines) @value
(call !receiver method: (_) @_loads arguments: (argument_list (string) @defines @source)
  (#any-of? @_loads "require" "require_relative" "autoload")) @import
[(block) (do_block)] @scope

(comment) @comment
[(string) (heredoc_body)] @string
[(integer) (float) (true) (false) (nil) (simple_symbol)] @literal
[(array) (hash)] @list
[(identifier) (constant) (instance_variable)] @name
(call receiver: (_) method: (_) @member)
(assignment left: (identifier) @binding)

(call) @call
(body_statement (identifier) @call)
(assignment left: [(call) (element_reference)] @assigned)

(body_statement [(identifier) @_word (call !receiver method: (_) @_word)] @off (#any-of? @_word "skip" "pending"))
(body_statement [(identifier) @_word (call !receiver method: (_) @_word)] @expected_failure (#eq? @_word "pending"))

(call
  receiver: (call arguments: (argument_list . (constant) @existence))
  arguments: (argument_list (call method: (_) @_asks (#eq? @_asks "respond_to"))))
