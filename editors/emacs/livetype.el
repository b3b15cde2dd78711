(require 'eglot)
(add-to-list 'eglot-server-programs '((python-mode python-ts-mode) "livetype" "server"))
(setq-default eglot-workspace-configuration '(:livetype (:companion :json-false)))
(add-hook 'python-base-mode-hook #'eglot-ensure)
