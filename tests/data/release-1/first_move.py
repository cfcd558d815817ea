class FirstMove:
    def act(self, state):
        return state.legal_moves()[0]
